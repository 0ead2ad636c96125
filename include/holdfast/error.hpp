// How holdfast reports failure.
//
//   try {
//     codecs.create("h265", 1920);
//   } catch (const holdfast::error& e) {
//     if (e.code() == holdfast::errc::not_found) std::puts(e.what());
//   }
//
// "Raises" in these headers means: throws holdfast::error or, when built without exceptions, prints the message
// and aborts. Code that wants neither passes a holdfast::status to the calls that take one.
#pragma once

#include <holdfast/detail/common/named_category.hpp>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

// Everything else of holdfast's stands in an inline namespace that is named for the release, so that the dynamic loader
// never binds a plugin's code to that of a host of another release. `errc` and `error` stay outside it and never change
// their layout, so that a host catches what a plugin of any release throws.
namespace holdfast {

/// The failures that are holdfast's own. Compare with `e.code() == errc::x`, which holds across shared libraries.
enum class errc {
  nested_lock = 1,      ///< A thread that holds keys asked for more in a way that its pool does not allow.
  deadlock,             ///< A wait in a keyed_mutex would close a cycle, or a `serialized` called itself.
  nested_update,        ///< A cell or registry was written or waited for from inside its own update.
  not_found,            ///< No entry matches the id or the version query.
  already_registered,   ///< An entry with this id exists.
  invalid_id,           ///< An id is empty, too long or lacks a version that a write needs, or a range is malformed.
  load_failed,          ///< A library is missing or damaged, or its registration threw or declined.
  not_a_plugin,         ///< A library has no HOLDFAST_PLUGIN, or lacks the symbol of a foreign entry point.
  incompatible_plugin,  ///< A plugin was built for another interface or ABI.
  driver_unavailable,   ///< The driver's library cannot be opened or used.
  lock_order,           ///< A call would take monitored pools in an order that contradicts an earlier one.
};

inline namespace v0_3 {
namespace detail {

struct errc_names {
  static constexpr const char* category() noexcept { return "holdfast"; }

  static constexpr const char* describe(int value) noexcept {
    switch (static_cast<errc>(value)) {
      case errc::nested_lock: return "nested lock";
      case errc::deadlock: return "deadlock";
      case errc::nested_update: return "nested update";
      case errc::not_found: return "not found";
      case errc::already_registered: return "already registered";
      case errc::invalid_id: return "invalid id";
      case errc::load_failed: return "load failed";
      case errc::not_a_plugin: return "not a plugin";
      case errc::incompatible_plugin: return "incompatible plugin";
      case errc::driver_unavailable: return "driver unavailable";
      case errc::lock_order: return "lock order";
    }
    return "unknown holdfast error";
  }
};

}  // namespace detail

/// The code that holdfast raises for `value`.
inline std::error_code make_error_code(errc value) noexcept {
  return {static_cast<int>(value), detail::category_of<detail::errc_names>()};
}

/// The condition that matches holdfast's code for `value`, whichever shared library made that code.
inline std::error_condition make_error_condition(errc value) noexcept {
  return {static_cast<int>(value), detail::category_of<detail::errc_names>()};
}

}  // namespace v0_3

/// The one exception type that holdfast throws. `what()` says what happened and what to do.
class HOLDFAST_DETAIL_SHARED_TYPE error : public std::system_error {
 public:
  /// Makes an error with any code, whose `what()` is exactly `message`.
  error(std::error_code code, const std::string& message) : std::system_error(code), message_(message) {}
  /// Makes an error with one of holdfast's own codes, whose `what()` is exactly `message`.
  error(errc code, const std::string& message) : error(make_error_code(code), message) {}

  /// Gives the message as it was given, without the text of the code that std::system_error would append.
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // A string that copies without throwing.
};

inline namespace v0_3 {

/// The outcome of a call that was asked not to raise. Each call that takes one overwrites it.
class status {
 public:
  /// Makes a status that means success.
  status() noexcept = default;
  /// Makes a status for the failure that `error{code, message}` would be.
  status(std::error_code code, std::string message) noexcept : code_(code), message_(std::move(message)) {}

  /// Whether the call succeeded.
  [[nodiscard]] bool ok() const noexcept { return !code_; }
  /// What `error::code()` would have been; zero on success.
  [[nodiscard]] std::error_code code() const noexcept { return code_; }
  /// What `error::what()` would have been; empty on success.
  [[nodiscard]] const std::string& message() const noexcept { return message_; }

 private:
  std::error_code code_;
  std::string message_;
};

}  // namespace v0_3
}  // namespace holdfast

// A condition, not a code: only that comparison asks the categories, and each module has its own.
/// Makes `code == holdfast::errc::not_found` compile, and hold whichever shared library made the code.
template <>
struct std::is_error_condition_enum<holdfast::errc> : std::true_type {};
