// EGL as a back end for <holdfast/context.hpp>, and a small off-screen canvas to use it on.
#pragma once

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>

#include <array>
#include <holdfast/context.hpp>
#include <holdfast/owned.hpp>
#include <string>
#include <system_error>

namespace egl {

struct binding {
  EGLDisplay display = EGL_NO_DISPLAY;
  EGLSurface draw = EGL_NO_SURFACE;
  EGLSurface read = EGL_NO_SURFACE;
  EGLContext context = EGL_NO_CONTEXT;
};

// EGL has no stack, so entering saves what was current and leaving puts it back.
struct backend {
  using context_type = binding;
  using saved_type = binding;

  static binding enter(holdfast::status& outcome, const binding& next) {
    binding previous{eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW), eglGetCurrentSurface(EGL_READ),
                     eglGetCurrentContext()};
    if (previous.display == EGL_NO_DISPLAY) previous.display = next.display;  // Releasing needs a display too.
    if (eglMakeCurrent(next.display, next.draw, next.read, next.context) == EGL_FALSE) {
      const EGLint error = eglGetError();  // At once: the next EGL call overwrites it.
      if (error == EGL_BAD_ACCESS) {
        outcome = {std::make_error_code(std::errc::device_or_resource_busy),
                   "eglMakeCurrent failed with EGL_BAD_ACCESS: the context is current on another thread. Use a lock"};
      } else {
        outcome = {std::make_error_code(std::errc::invalid_argument),
                   "eglMakeCurrent failed with EGL error " + std::to_string(error)};
      }
    }
    return previous;
  }

  static void leave(const binding& previous) noexcept {
    eglMakeCurrent(previous.display, previous.draw, previous.read, previous.context);
  }
};

using context_guard = holdfast::basic_context_guard<backend>;
using context_mutex = holdfast::basic_context_mutex<backend>;
using context_lock = holdfast::basic_context_lock<backend>;
template <class Handle>
using owned = holdfast::basic_owned<backend, Handle>;

// An OpenGL ES context with a square of pixels. Mesa's surfaceless platform needs neither a GPU nor a window system.
class canvas {
 public:
  static constexpr int side = 16;

  canvas() {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE) return;
    const EGLint wanted[] = {
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT, EGL_ALPHA_SIZE, 8, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, side, EGL_HEIGHT, side, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint count = 0;
    if (eglChooseConfig(display, wanted, &config, 1, &count) == EGL_FALSE || count == 0) return;
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    binding_ = {display, surface, surface, eglCreateContext(display, config, EGL_NO_CONTEXT, version)};
  }
  canvas(const canvas&) = delete;
  canvas& operator=(const canvas&) = delete;
  ~canvas() {
    if (binding_.context != EGL_NO_CONTEXT) eglDestroyContext(binding_.display, binding_.context);
    if (binding_.draw != EGL_NO_SURFACE) eglDestroySurface(binding_.display, binding_.draw);
  }

  explicit operator bool() const { return binding_.context != EGL_NO_CONTEXT && binding_.draw != EGL_NO_SURFACE; }
  [[nodiscard]] const binding& get() const { return binding_; }

 private:
  binding binding_;
};

// These two need a canvas to be current.
inline void paint_row(int row, int red) {
  glEnable(GL_SCISSOR_TEST);
  glScissor(0, row, canvas::side, 1);
  glClearColor(static_cast<float>(red) / 255, 0, 0, 1);
  glClear(GL_COLOR_BUFFER_BIT);
}

inline int red_of_row(int row) {
  std::array<unsigned char, 4> pixel{};
  glReadPixels(canvas::side / 2, row, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel.data());
  return pixel[0];
}

}  // namespace egl
