// holdfast::factory<I, Args...>: makes objects of interface I from Args, on any number of threads at once.
//
//   using codec_factory = holdfast::factory<codec, int>;
//   codec_factory make_h264 = [](int width) { return std::make_unique<h264>(width); };
//
// It takes only creators that are callable as const. Wrap any other in holdfast::serialized. For creators with
// several methods, register the creator itself and use holdfast::adopt.
//
// A factory crosses the plugin boundary, so this layout of four pointers is the same in every release:
//
//   void* state                                  the creator; all four are null in an empty factory
//   made (*create)(const void* state, Args&&...)  made is {I* object; void* handle; dispose}, all null for no object
//   void (*retain)(void* state) noexcept         for a copy of the factory
//   void (*release)(void* state) noexcept        when a factory ends
//
// `void (*dispose)(void* handle, bool destroy_object) noexcept` is called once, with true; given false, it must leave
// the object alone. Every one of these functions is code of the module that built the factory, so memory is freed where
// it was allocated.
#pragma once

#include <concepts>
#include <functional>
#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <holdfast/detail/registry/instances/made_object.hpp>
#include <holdfast/instance.hpp>
#include <type_traits>
#include <utility>

namespace holdfast::inline v0_3 {
namespace detail {

template <class Callable, class Interface, class... Args>
concept creator_of = unique_owner_of<std::invoke_result_t<Callable&, Args...>, Interface>;

template <class Callable, class Interface, class... Args>
concept mutable_creator_of =
    creator_of<Callable, Interface, Args...> && !creator_of<const Callable, Interface, Args...>;

template <class Creator>
struct shared_creator : counted<shared_creator<Creator>> {
  template <class Source>
  shared_creator(std::in_place_t /*tag*/, Source&& source) : creator(std::forward<Source>(source)) {}

  const Creator creator;
};

template <class T>
struct tied_to_library;

}  // namespace detail

/// Makes objects of `Interface` from `Args`, on any number of threads at once. Copies share one creator. One that a
/// plugin_loader registered keeps the plugin's library open, as do its copies and all that they make.
template <class Interface, class... Args>
class factory {
 public:
  /// The type that the factory's instances point to.
  using interface_type = Interface;

  /// Makes an empty factory, as a move leaves one. Calling it gives an empty instance.
  factory() noexcept = default;

  /// Takes anything that is callable as const with `Args...` and returns an instance or a std::unique_ptr, with any
  /// deleter, of Interface or a class derived from it. A null function pointer gives an empty factory. A creator that
  /// is not callable as const does not compile, since threads would race inside it: wrap it in holdfast::serialized.
  template <class Source, class Creator = std::decay_t<Source>>
    requires(!std::same_as<Creator, factory> && detail::creator_of<const Creator, Interface, Args...> &&
             std::constructible_from<Creator, Source>)
  factory(Source&& creator) {  // NOLINT(bugprone-forwarding-reference-overload): constrained
    using shared = detail::shared_creator<Creator>;
    if constexpr (std::is_pointer_v<std::remove_reference_t<Source>>) {
      if (creator == nullptr) return;
    }
    state_ = new shared{std::in_place_t{}, std::forward<Source>(creator)};
    create_ = [](const void* state, Args&&... args) {
      return detail::erase_owner<Interface>(
          std::invoke(static_cast<const shared*>(state)->creator, std::forward<Args>(args)...));
    };
    retain_ = [](void* state) noexcept { static_cast<shared*>(state)->retain(); };
    release_ = [](void* state) noexcept { static_cast<shared*>(state)->release(); };
  }

  template <detail::mutable_creator_of<Interface, Args...> Creator>
  factory(Creator) HOLDFAST_DETAIL_REFUSED(
      "threads would race inside a creator that is not callable as const: wrap it in holdfast::serialized(...)");

  template <class Creator>
    requires(std::invocable<Creator&, Args...> && !detail::creator_of<Creator, Interface, Args...>)
  factory(Creator) HOLDFAST_DETAIL_REFUSED(
      "the result of the creator does not own an object of the interface: return a std::unique_ptr or a "
      "holdfast::instance");

  /// Shares the creator of `other`, and does not copy it.
  factory(const factory& other) noexcept
      : state_(other.state_), create_(other.create_), retain_(other.retain_), release_(other.release_) {
    if (state_ != nullptr) retain_(state_);
  }
  /// Takes the creator of `other`, which is left empty.
  factory(factory&& other) noexcept { swap(other); }
  /// Lets go of this factory's creator, and takes that of `other`.
  factory& operator=(factory other) noexcept {
    swap(other);
    return *this;
  }
  /// Destroys the creator, if no copy of this factory is left.
  ~factory() {
    if (state_ != nullptr) release_(state_);
  }

  /// Runs the creator, and throws what it throws. The result is empty if the creator's was, or if this factory is.
  /// It does not keep the creator alive, unless that is a plugin's: `registry::create` adds that.
  [[nodiscard]] instance<Interface> operator()(Args... args) const { return make(std::forward<Args>(args)...); }

  /// Whether it has a creator.
  explicit operator bool() const noexcept { return state_ != nullptr; }

 private:
  friend struct detail::tied_to_library<factory>;

  [[nodiscard]] instance<Interface> make(Args&&... args) const {
    if (state_ == nullptr) return nullptr;
    return detail::instance_access::own(create_(state_, std::forward<Args>(args)...));
  }

  void swap(factory& other) noexcept {
    std::swap(state_, other.state_);
    std::swap(create_, other.create_);
    std::swap(retain_, other.retain_);
    std::swap(release_, other.release_);
  }

  void* state_ = nullptr;
  detail::made_object<Interface> (*create_)(const void* state, Args&&... args) = nullptr;
  void (*retain_)(void* state) noexcept = nullptr;
  void (*release_)(void* state) noexcept = nullptr;
};

}  // namespace holdfast::inline v0_3
