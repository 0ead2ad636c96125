// Which calls a thread may make on a striped pool while it holds keys of that pool.
//
// A second call might want a lower stripe than the thread holds, so it may not wait (stripe_array.hpp). It is judged by
// key and mode, and never by stripe, so that a wrong call fails on every run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <holdfast/detail/common/raise.hpp>
#include <holdfast/detail/locks/keys/pool_identity.hpp>
#include <holdfast/detail/locks/striped/held_stripes.hpp>
#include <holdfast/detail/locks/striped/stripe_hold.hpp>
#include <string>

namespace holdfast::inline v0_3::detail {

// Such as `3, 4 (shared) and 12 more`.
class key_enumeration {
 public:
  void add(const held_stripes& mine, const stripe_hold& hold) {
    for (const stripe_claim& claim : hold) {
      if (hold.find(claim.hash) != &claim) continue;  // The guard repeats this key.
      add(count_ < most ? describe(mine.texts.label_of(claim.key()), claim.mode) : std::string{});
    }
  }

  [[nodiscard]] std::string text() const {
    return count_ <= most ? text_ : text_ + " and " + decimal(static_cast<long long>(count_ - most)) + " more";
  }

 private:
  enum : std::size_t { most = 8 };

  void add(const std::string& key) {
    if (++count_ <= most) text_ += (text_.empty() ? "" : ", ") + key;
  }

  std::string text_;
  std::size_t count_ = 0;
};

[[noreturn]] HOLDFAST_DETAIL_MODULE_LOCAL inline void raise_nested_lock(const pool_identity& pool,
                                                                        const held_stripes& mine,
                                                                        const stripe_hold& request,
                                                                        const char* reason) {
  key_enumeration held;
  key_enumeration wanted;
  mine.find_in(request.pool, [&](const stripe_hold& hold) { return held.add(mine, hold), false; });
  wanted.add(mine, request);
  detail::raise(errc::nested_lock, describe_thread(sync::system_thread_id()) + " holds " + held.text() + " of " +
                                       describe_pool("striped_mutex", pool.name(), request.pool) +
                                       " and asked to wait for " + wanted.text() + ". " + reason);
}

// Says whether a request may go ahead. One that could wait raises instead of being refused. `extended` is the guard
// that will get the keys, if it has some already.
HOLDFAST_DETAIL_MODULE_LOCAL inline bool admits_nested_call(const pool_identity& pool, const held_stripes& mine,
                                                            const stripe_hold& request, const stripe_hold* extended,
                                                            bool could_wait) {
  request.sort();
  const auto reenters = [&](const stripe_claim& claim) {
    const lock_mode in_conflict = claim.mode == lock_mode::shared ? lock_mode::exclusive : lock_mode::shared;
    return request.is_whole_pool() || mine.has_key(request.pool, claim.hash, in_conflict, extended);
  };
  if (!pool.is_reentrant() && std::any_of(request.begin(), request.end(), reenters)) {
    if (could_wait) raise_nested_lock(pool, mine, request, not_reentrant_advice());
    return false;
  }
  const auto is_held = [&](const stripe_claim& claim) {
    return request.is_whole_pool() ? mine.find_whole(request.pool) != nullptr
                                   : mine.has_key(request.pool, claim.hash, claim.mode);
  };
  if (!could_wait || std::all_of(request.begin(), request.end(), is_held)) return true;
  raise_nested_lock(
      pool, mine, request,
      "Waiting for another key, or for a stronger mode, can deadlock. Unlock first, lock all the keys in "
      "one call, add keys with try_lock or with extend on the thread's only guard, or use a keyed_mutex.");
}

}  // namespace holdfast::inline v0_3::detail
