// Where a registry's type meets its untyped records: making them from users' values, and using what they hold.
#pragma once

#include <concepts>
#include <functional>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/registry/instances/made_object.hpp>
#include <holdfast/detail/registry/table/record.hpp>
#include <holdfast/detail/registry/valid_id.hpp>
#include <holdfast/registry_entry.hpp>
#include <memory>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3::detail {

template <class Value, class T>
concept pointer_to = std::convertible_to<Value, std::shared_ptr<const T>>;

// Stored as it is, not sliced.
template <class Value, class T>
concept object_derived_from =
    std::derived_from<std::remove_cvref_t<Value>, T> && std::constructible_from<std::remove_cvref_t<Value>, Value>;

template <class Value, class T>
concept value_for = pointer_to<Value, T> || object_derived_from<Value, T> || std::convertible_to<Value, T>;

// Ends the overload that refuses what is no value_for T, in each call that adds an entry.
#define HOLDFAST_DETAIL_REFUSED_VALUE                                                                              \
  HOLDFAST_DETAIL_REFUSED(                                                                                         \
      "the value must convert or point to the type of the registry. A creator for a factory must take its "        \
      "arguments, return a std::unique_ptr or a holdfast::instance, and be callable as const: wrap a mutable one " \
      "in holdfast::serialized(...)")

template <class T, class... Args>
concept creates_from = unique_owner<std::invoke_result_t<const T&, Args...>>;

// Ends the overload of `create` that refuses arguments which fail creates_from.
#define HOLDFAST_DETAIL_REFUSED_ARGUMENTS                                                                       \
  HOLDFAST_DETAIL_REFUSED(                                                                                      \
      "the registry must hold factories, and the arguments after the id must match theirs. Write a version as " \
      "create({name, version}, ...)")

// `entry` is null if the factory is no longer registered.
[[noreturn]] HOLDFAST_DETAIL_SLOW_PATH HOLDFAST_DETAIL_MODULE_LOCAL inline void raise_null_product(
    const record* entry) {
  const std::string whose =
      entry != nullptr ? to_string(entry->key) + ", from " + entry->origin_text() + "," : "an entry removed meanwhile";
  detail::raise(std::errc::bad_address,
                "the factory of " + whose + " returned null. A factory must return an object or throw.");
}

template <class T>
struct entry_access {
  template <class Value>
  static std::shared_ptr<const T> share(Value&& value) {
    if constexpr (pointer_to<Value, T>) {
      return std::forward<Value>(value);
    } else {
      using stored = std::conditional_t<object_derived_from<Value, T>, std::remove_cvref_t<Value>, std::remove_cv_t<T>>;
      return std::make_shared<stored>(std::forward<Value>(value));
    }
  }

  template <class Value>
  static record_ref make(id_view id, Value&& value, origin from) {
    require_valid(id);
    // The id may be a view of the value that is about to be moved.
    entry_id kept{id.name, id.version, id.ns};
    std::shared_ptr<const T> shared = share(std::forward<Value>(value));
    if (shared == nullptr) {
      detail::raise(std::errc::invalid_argument,
                    "the value for " + to_string(kept) + " is a null pointer. To take an entry away, use remove().");
    }
    origin_ref source = origin_ref::adopt(new shared_origin{std::move(from)});
    static_assert(sizeof(registry_entry<T>) == sizeof(record), "record::destroy relies on it");
    return record_ref::adopt(new registry_entry<T>{std::move(kept), std::move(shared), std::move(source)});
  }

  static const registry_entry<T>& entry_of(const record& held) noexcept {
    return static_cast<const registry_entry<T>&>(held);
  }

  static const T* value_of(const record* held) noexcept {
    return held != nullptr ? static_cast<const T*>(held->value.get()) : nullptr;
  }

  static std::shared_ptr<const T> share_value_of(const record* held) noexcept {
    return held != nullptr ? entry_of(*held).share() : nullptr;
  }

  // `maker` owns the factory. It goes to the product, or stays with the caller if the factory gives null.
  template <class... Args>
  HOLDFAST_DETAIL_FAST_PATH static auto create(shard_ref& maker, Args&&... args) {
    const T& factory = *static_cast<const T*>(maker->value.get());
    return instance_access::tie(maker, std::invoke(factory, std::forward<Args>(args)...));
  }
};

}  // namespace holdfast::inline v0_3::detail
