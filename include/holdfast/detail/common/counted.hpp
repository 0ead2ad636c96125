// Reference counts kept inside the object. Unlike a shared_ptr's control block, a count takes four bytes, points at no
// module's code and defines no unique symbol under GCC.
#pragma once

#include <cstdint>
#include <holdfast/detail/platform/sync.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

// Starts with one reference, which its maker owns. The last release calls Node::destroy.
template <class Node>
class counted {
 public:
  void retain() const noexcept { references_.fetch_add(1, std::memory_order_relaxed); }

  // Releases this thread's use of the node, and acquires everybody else's before destroying it.
  void release() const noexcept {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) Node::destroy(static_cast<const Node*>(this));
  }

  // Pairs with release(), so that the only owner may change the node.
  [[nodiscard]] bool is_shared() const noexcept { return references_.load(std::memory_order_acquire) != 1; }

  static void destroy(const Node* node) noexcept { delete node; }

 private:
  friend Node;

  // The count belongs to the object, not to its value.
  counted() noexcept = default;
  counted(const counted& /*other*/) noexcept {}
  counted& operator=(const counted& /*other*/) noexcept { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)
  ~counted() = default;

  mutable sync::atomic<std::uint32_t> references_{1};
};

// Owns one reference to a counted Node. May be null.
template <class Node>
class counted_ref {
 public:
  counted_ref() noexcept = default;
  counted_ref(const counted_ref& other) noexcept : counted_ref(share(other.node_)) {}
  counted_ref(counted_ref&& other) noexcept : node_(other.detach()) {}
  counted_ref& operator=(counted_ref other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~counted_ref() {
    if (node_ != nullptr) node_->release();
  }

  // Takes over the caller's reference.
  static counted_ref adopt(const Node* node) noexcept {
    counted_ref result;
    result.node_ = node;
    return result;
  }

  // Adds a reference to a node that the caller is keeping alive.
  static counted_ref share(const Node* node) noexcept {
    if (node != nullptr) node->retain();
    return adopt(node);
  }

  [[nodiscard]] const Node* get() const noexcept { return node_; }
  const Node* operator->() const noexcept { return node_; }
  [[nodiscard]] const Node* detach() noexcept { return std::exchange(node_, nullptr); }

 private:
  const Node* node_ = nullptr;
};

}  // namespace holdfast::inline v0_3::detail
