// The generic guard, lock and owner on a real thread-bound context: Mesa's.
#include <gtest/gtest.h>

#include <egl_backend.hpp>
#include <support/errors.hpp>
#include <support/threads.hpp>
#include <vector>

class Egl : public testing::Test {
 protected:
  void SetUp() override {
    if (canvas) return;
    const char* const why = "EGL has no surfaceless platform here. Install libegl-mesa0 and libgl1-mesa-dri";
    if (MESA_IS_REQUIRED) FAIL() << why;
    GTEST_SKIP() << why;
  }

  // These two need a canvas to be current.
  static GLuint make_texture() {
    GLuint name = 0;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    return name;
  }
  static void delete_texture(GLuint name) { glDeleteTextures(1, &name); }

  egl::canvas canvas;
};

TEST_F(Egl, ThreadsTakeTurnsToRenderAndReadBackInOneContext) {
  egl::context_mutex mutex{canvas.get()};
  support::run_threads(4, [&](int painter) {
    for (int round = 0; round < 20; ++round) {
      const egl::context_lock lock{mutex};
      egl::paint_row(painter, 50 * painter + round);
      EXPECT_EQ(egl::red_of_row(painter), 50 * painter + round);
    }
    EXPECT_EQ(eglGetCurrentContext(), EGL_NO_CONTEXT);
  });
  const egl::context_guard guard{canvas.get()};
  for (int painter = 0; painter < 4; ++painter) EXPECT_EQ(egl::red_of_row(painter), 50 * painter + 19);
}

TEST_F(Egl, AGuardAloneIsRefusedWhileAnotherThreadIsInside) {
  const egl::context_guard guard{canvas.get()};
  support::joining_thread{[&] {
    const auto enter = [&] { const egl::context_guard second{canvas.get()}; };
    EXPECT_TRUE(support::raises(std::errc::device_or_resource_busy, enter, {"EGL_BAD_ACCESS"}));
  }}.join();
}

TEST_F(Egl, TheOuterContextComesBackWithItsPixels) {
  const egl::canvas other;
  const egl::context_guard outer{canvas.get()};
  egl::paint_row(0, 100);
  {
    const egl::context_guard inner{other.get()};
    egl::paint_row(0, 200);
    EXPECT_EQ(egl::red_of_row(0), 200);
  }
  EXPECT_EQ(egl::red_of_row(0), 100);
}

TEST_F(Egl, AnOwnedTextureIsDeletedInItsOwnContextAndItsNamesakeSurvives) {
  const egl::canvas other;
  const GLuint name = [&] {
    const egl::context_guard guard{canvas.get()};
    return make_texture();
  }();
  egl::owned<GLuint> texture{canvas.get(), name, delete_texture};
  support::joining_thread{[&] {
    const egl::context_guard guard{other.get()};
    ASSERT_EQ(make_texture(), name);
    texture.reset();
    EXPECT_EQ(eglGetCurrentContext(), other.get().context);
    EXPECT_EQ(glIsTexture(name), GL_TRUE);
  }}.join();
  const egl::context_guard guard{canvas.get()};
  EXPECT_EQ(glIsTexture(name), GL_FALSE);
}

TEST_F(Egl, WithoutTheMutexABusyContextIsReportedAndTheTextureIsKept) {
  const egl::context_guard guard{canvas.get()};
  const GLuint name = make_texture();
  egl::owned<GLuint> texture{canvas.get(), name, delete_texture};
  holdfast::status outcome;
  support::joining_thread{[&] { texture.reset(outcome); }}.join();
  EXPECT_EQ(outcome.code(), std::errc::device_or_resource_busy);
  EXPECT_EQ(glIsTexture(name), GL_TRUE);
  texture.reset(outcome);
  EXPECT_EQ(glIsTexture(name), GL_FALSE);
}

TEST_F(Egl, WithTheMutexTexturesAreDeletedWhileOtherThreadsRender) {
  egl::context_mutex mutex{canvas.get()};
  std::vector<GLuint> names;
  support::run_threads(4, [&](int painter) {
    for (int round = 0; round < 20; ++round) {
      egl::owned<GLuint> dropped_after_the_lock;
      const egl::context_lock lock{mutex};
      dropped_after_the_lock = {mutex, names.emplace_back(make_texture()), delete_texture};
      egl::paint_row(painter, round);
      EXPECT_EQ(glIsTexture(names.back()), GL_TRUE);
    }
  });
  const egl::context_lock lock{mutex};
  for (const GLuint name : names) EXPECT_EQ(glIsTexture(name), GL_FALSE);
}
