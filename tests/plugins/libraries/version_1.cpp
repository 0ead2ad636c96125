// A plugin with a descriptor of version 1 and no notes, written without any of holdfast's headers.
//
// It stands for the plugins that users have already built. If it stops loading, the loader is wrong: NEVER change the
// structs here. The macros make the variants that must be refused.
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include "codec.hpp"

#if defined(_WIN32)
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

#if !defined(VERSION)
#define VERSION 1
#endif

#if defined(OTHER_STANDARD_LIBRARY)
#define STANDARD_LIBRARY "libacme++ 3"
#elif _LIBCPP_ABI_VERSION == 1
#define STANDARD_LIBRARY "libc++ abi=1"
#elif defined(_GLIBCXX_DEBUG)
#define STANDARD_LIBRARY "libstdc++ cxx11=1 debug"
#elif defined(__GLIBCXX__)
#define STANDARD_LIBRARY "libstdc++ cxx11=1"
#elif defined(_DEBUG)
#define STANDARD_LIBRARY "msvc iterators=2 debug"
#else
#define STANDARD_LIBRARY "msvc iterators=0"
#endif

#if defined(NEEDS_HELPER)
extern "C" int helper_build();
#else
static int helper_build() { return 100; }
#endif

namespace version_1 {

struct text {
  const char* data;
  std::size_t size;
};

struct offer {
  text name, version, ns;
  const void* value;
  void* owner;
  void (*release)(void* owner);
};

struct host {
  std::size_t size;
  void* host_data;
  void* self;
  void (*add)(void* self, const offer* entry);
  void (*fail)(void* self, text why);
};

struct descriptor {
  std::uint32_t version;
  std::uint32_t value_size;
  const char* interface_name;
  const char* standard_library;
  void (*register_entries)(const host* calls);
  const descriptor* next;
};

struct made {
  plugin_test::codec* object;
  void* handle;
  void (*dispose)(void* handle, bool destroy_object);
};

struct factory {
  void* state;
  made (*create)(const void* state, int&& width);
  void (*retain)(void* state);
  void (*release)(void* state);
};

namespace {

class old_codec final : public plugin_test::codec {
 public:
  explicit old_codec(int width) : width_(width) {}
  [[nodiscard]] int build() const override { return helper_build(); }
  [[nodiscard]] int width() const override { return width_; }
  void jam() const override {}
  void let_go(std::shared_ptr<const void> /*reference*/) const override {}

 private:
  int width_;
};

text text_of(const char* literal) { return {literal, std::strlen(literal)}; }

made create(const void* /*state*/, int&& width) {
  auto* const object = new old_codec{width};
  return {object, object, [](void* handle, bool destroy) {
            if (destroy) delete static_cast<old_codec*>(handle);
          }};
}

// The factory's state is the host's count of live factories, so the tests see each retain and release.
void retain(void* state) { ++*static_cast<std::atomic<int>*>(state); }
void release(void* state) { --*static_cast<std::atomic<int>*>(state); }

void register_entries(const host* calls) {
  auto& controls = *static_cast<plugin_test::controls*>(calls->host_data);
  if (calls->size < sizeof(host) || controls.what == plugin_test::behaviour::declines) {
    return calls->fail(calls->self, text_of("version 1 declines"));
  }
  auto* const value = new (std::nothrow) factory{&controls.live_factories, &create, &retain, &release};
  if (value == nullptr) return calls->fail(calls->self, text_of("no memory"));
  retain(value->state);
  const offer entry{text_of("mpeg"), text_of("2.0"), text_of("old"), value, value, [](void* owner) {
                      release(static_cast<factory*>(owner)->state);
                      delete static_cast<factory*>(owner);
                    }};
  calls->add(calls->self, &entry);
}

const descriptor second{VERSION, sizeof(factory), "test.codec/1", STANDARD_LIBRARY, &register_entries, nullptr};

}  // namespace
}  // namespace version_1

extern "C" EXPORTED const version_1::descriptor holdfast_plugin_descriptor;
const version_1::descriptor holdfast_plugin_descriptor{VERSION,          1,       "test.other/1",
                                                       STANDARD_LIBRARY, nullptr, &version_1::second};
