// The plugin interface of some inference engine, in TensorRT's shape. It knows nothing of holdfast.
#pragma once

#include <cstdint>

class layer {
 public:
  virtual int run(int input) noexcept = 0;
  virtual void destroy() noexcept = 0;

 protected:
  ~layer() = default;
};

// The library owns its creators. One is not thread-safe: a field lives in it between two calls.
class layer_creator {
 public:
  [[nodiscard]] virtual const char* name() const noexcept = 0;
  [[nodiscard]] virtual const char* version() const noexcept = 0;
  virtual void set_field(int value) noexcept = 0;
  virtual layer* create_layer() noexcept = 0;

 protected:
  ~layer_creator() = default;
};

// A library exports these with C linkage, as getCreators and, if it needs to, shutDown.
using get_creators_function = layer_creator* const*(std::int32_t& count);
using shut_down_function = void();
