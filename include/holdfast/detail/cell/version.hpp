// One published value of a cell.
#pragma once

#include <holdfast/detail/common/counted.hpp>

namespace holdfast::detail {

// The base of whatever a cell publishes.
class cell_version : public counted<cell_version> {
 public:
  cell_version(const cell_version&) = delete;
  cell_version& operator=(const cell_version&) = delete;

  static void destroy(const cell_version* ended) noexcept { ended->destroy_as_made_(ended); }

  // Whether its readers must fence. One that has yet to protect it learns that from a version_word.
  [[nodiscard]] bool is_fenced() const noexcept { return fenced_; }

 protected:
  // Code of the module that made the version, so that a module which only reads may be unloaded.
  using destroyer = void (*)(const cell_version*) noexcept;

  explicit cell_version(destroyer its_destroyer) noexcept : destroy_as_made_(its_destroyer) {}
  ~cell_version() = default;

 private:
  friend class cell_core;

  mutable bool fenced_ = false;  // Set just before it is published.
  destroyer destroy_as_made_;
  mutable const cell_version* next_kept_ = nullptr;
};

}  // namespace holdfast::detail
