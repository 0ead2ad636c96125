// What a loader registers in the place of a plugin's factory: one of the host's, whose copies and products keep the
// offered one alive, and so its library open. A plugin needs to know nothing of it.
#pragma once

#include <holdfast/detail/registry/instances/made_object.hpp>
#include <holdfast/detail/registry/instances/sharded_owner.hpp>
#include <memory>
#include <utility>

namespace holdfast::inline v0_3 {

template <class Interface, class... Args>
class factory;

namespace detail {

// Holdfast cannot see what a value of any other type gives out.
template <class T>
struct tied_to_library {
  static std::shared_ptr<const void> wrap(std::shared_ptr<const void> offered) noexcept { return offered; }
};

template <class Interface, class... Args>
struct tied_to_library<factory<Interface, Args...>> {
  using factory_type = factory<Interface, Args...>;

  static std::shared_ptr<const void> wrap(std::shared_ptr<const void> offered) {
    // An empty factory stays empty, and points at no code.
    if (!*static_cast<const factory_type*>(offered.get())) return offered;
    return std::shared_ptr<const factory_type>{new factory_type{tied_to_library{std::move(offered), {}}}};
  }

  instance<Interface> operator()(Args&&... args) const {
    shard_ref maker = makers.share(held);
    const auto& offered = *static_cast<const factory_type*>(held.get());
    return instance_access::tie(maker, offered.make(std::forward<Args>(args)...));
  }

  value_owner held;
  sharded_owner makers;  // What its products hold, so that threads which create at once write no count in common.
};

}  // namespace detail
}  // namespace holdfast::inline v0_3
