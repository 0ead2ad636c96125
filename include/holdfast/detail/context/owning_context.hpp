// The context that an owned handle belongs to, and how to get into it from a destructor.
#pragma once

#include <concepts>
#include <exception>
#include <holdfast/context.hpp>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/context/optional_slot.hpp>
#include <holdfast/error.hpp>
#include <string>
#include <system_error>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Backend>
concept detects_resets = requires(status& outcome, const typename Backend::context_type& context) {
  { Backend::was_reset(outcome, context, Backend::generation(outcome, context)) } -> std::same_as<bool>;
};

template <class Backend>
struct generation_of {
  struct type {};
};
template <detects_resets Backend>
struct generation_of<Backend> {
  using type = decltype(Backend::generation(std::declval<status&>(), std::declval<typename Backend::context_type&>()));
};

#if HOLDFAST_DETAIL_EXCEPTIONS
// Must be called from a handler. Without memory for the text, the code alone is reported.
HOLDFAST_DETAIL_SLOW_PATH inline void report_current_exception(status& outcome) noexcept {
  std::error_code code = std::make_error_code(std::errc::state_not_recoverable);
  const char* what = "an exception that is not a std::exception";
  try {
    throw;
  } catch (const error& thrown) {
    if (thrown.code()) code = thrown.code();
    what = thrown.what();
  } catch (const std::exception& thrown) {
    what = thrown.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the defaults describe it
  }
  try {
    outcome = {code, std::string{"destroying an owned handle threw: "} + what};
  } catch (...) {
    outcome = {code, std::string{}};
  }
}
#endif

// Holds a context, or refers to the mutex that holds one. With neither it holds `context_type{}`, if there is one.
template <class Backend>
class owning_context {
 public:
  using context_type = typename Backend::context_type;
  using mutex_type = basic_context_mutex<Backend>;

  owning_context() { clear(); }

  void keep(context_type&& context) {
    kept_.clear();
    kept_.fill(std::move(context));
  }
  void keep(mutex_type& mutex) noexcept { mutex_ = &mutex; }

  void note_generation([[maybe_unused]] status& outcome) {
    if constexpr (detects_resets<Backend>) generation_ = Backend::generation(outcome, get());
  }

  void take(owning_context& other) noexcept {
    kept_.clear();
    if (other.kept_.get() != nullptr) kept_.fill(std::move(*other.kept_.get()));
    mutex_ = other.mutex_;
    generation_ = other.generation_;
    other.clear();
  }

  void clear() {
    mutex_ = nullptr;
    kept_.clear();
    if constexpr (std::default_initializable<context_type>) kept_.fill(context_type{});
  }

  [[nodiscard]] const context_type& get() const noexcept {
    if (mutex_ != nullptr) return mutex_->context();
    if (kept_.get() == nullptr) abort_with("an empty owned handle was asked for its context. Test it first");
    return *kept_.get();
  }

  // Calls `destroy` with the context current, unless the resource has gone with a reset or with the API. Gives false if
  // it did not call it and the resource is still there. `outcome` is clear on entry.
  template <class Destroy>
  bool run_inside(status& outcome, Destroy destroy) const noexcept {
    bool is_gone = false;
    const auto after_entering = [&] {
      if (was_reset(outcome)) {
        is_gone = true;
        start_afresh(outcome);
        return;
      }
      is_gone = !must_raise<Backend>(outcome);
      if (outcome.ok()) destroy();
    };
#if HOLDFAST_DETAIL_EXCEPTIONS
    try {
      enter(outcome, after_entering);
    } catch (...) {
      report_current_exception(outcome);
    }
#else
    enter(outcome, after_entering);
#endif
    return is_gone;
  }

 private:
  template <class Then>
  void enter(status& outcome, const Then& then) const {
    if (mutex_ != nullptr) {
      const basic_context_lock<Backend> lock{outcome, *mutex_};
      then();
    } else {
      const basic_context_guard<Backend> guard{outcome, get()};
      then();
    }
  }

  [[nodiscard]] bool was_reset([[maybe_unused]] const status& entry) const {
    if constexpr (detects_resets<Backend>) {
      return Backend::was_reset(entry, get(), generation_);
    } else {
      return false;
    }
  }

  optional_slot<context_type> kept_;
  mutex_type* mutex_ = nullptr;
  HOLDFAST_DETAIL_NO_UNIQUE_ADDRESS typename generation_of<Backend>::type generation_{};
};

}  // namespace holdfast::inline v0_3::detail
