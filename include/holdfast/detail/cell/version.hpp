// One published value of a cell.
#pragma once

#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/common/module_function.hpp>

namespace holdfast::inline v0_3::detail {

// The base of whatever a cell publishes.
class cell_version : public counted<cell_version> {
 public:
  cell_version(const cell_version&) = delete;
  cell_version& operator=(const cell_version&) = delete;

  static void destroy(const cell_version* ended) noexcept { ended->destroy_(ended); }

  // Whether its readers must fence. One that has yet to protect it learns that from a version_word.
  [[nodiscard]] bool is_fenced() const noexcept { return fenced_; }

 protected:
  using destroyer = void (*)(const cell_version*) noexcept;

  explicit cell_version(destroyer its_destroyer) noexcept : destroy_(its_destroyer) {}
  ~cell_version() = default;

 private:
  friend class cell_core;

  mutable bool fenced_ = false;  // Set just before it is published.
  // The last reader may belong to a module that knows nothing of the derived type.
  module_function<destroyer> destroy_;
  mutable const cell_version* next_unreclaimed_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
