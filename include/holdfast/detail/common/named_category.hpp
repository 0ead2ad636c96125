// An error category that is known by its name, because every module has its own copy at its own address.
#pragma once

#include <holdfast/detail/platform/config.hpp>
#include <string>
#include <string_view>
#include <system_error>

namespace holdfast::inline v0_3::detail {

// Names has `category()` and `describe(int)`.
template <class Names>
class HOLDFAST_DETAIL_MODULE_LOCAL named_category final : public std::error_category {
 public:
  using std::error_category::equivalent;

  [[nodiscard]] const char* name() const noexcept override { return Names::category(); }
  [[nodiscard]] std::string message(int value) const override { return Names::describe(value); }
  [[nodiscard]] bool equivalent(const std::error_code& code, int condition) const noexcept override {
    return code.value() == condition && std::string_view{code.category().name()} == name();
  }
};

// Never destroyed, so that static destructors can still raise and compare errors.
template <class Names>
HOLDFAST_DETAIL_MODULE_LOCAL const std::error_category& category_of() noexcept {
  union immortal {
    constexpr immortal() noexcept : category() {}
    ~immortal() {}  // NOLINT(modernize-use-equals-default): that would be deleted
    named_category<Names> category;
  };
  static const immortal instance;
  return instance.category;
}

}  // namespace holdfast::inline v0_3::detail
