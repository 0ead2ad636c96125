// A plugin library for the engine in layer_api.hpp, with two versions of one layer.
#include <new>

#include "layer_api.hpp"

#if defined(_WIN32)
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

namespace {

class scale final : public layer {
 public:
  explicit scale(int factor) : factor_(factor) {}
  int run(int input) noexcept override { return input * factor_; }
  void destroy() noexcept override { delete this; }

 private:
  int factor_;
};

class scale_creator final : public layer_creator {
 public:
  scale_creator(const char* version, int base) : version_(version), base_(base) {}
  [[nodiscard]] const char* name() const noexcept override { return "Scale"; }
  [[nodiscard]] const char* version() const noexcept override { return version_; }
  void set_field(int value) noexcept override { field_ = value; }
  layer* create_layer() noexcept override { return new (std::nothrow) scale{base_ * field_}; }

 private:
  const char* version_;
  int base_;
  int field_ = 1;
};

scale_creator first{"1", 1};
scale_creator second{"2", 10};
layer_creator* const creators[] = {&first, &second};
std::int32_t offered = 2;

}  // namespace

EXPORTED layer_creator* const* getCreators(std::int32_t& count) {
  count = offered;
  return creators;
}

EXPORTED void shutDown() { offered = 0; }
