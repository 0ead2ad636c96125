// The keys of one request. They pass from the request to its waiter, if it has one, and from there to its guard.
#pragma once

#include <cstddef>
#include <cstdint>
#include <holdfast/detail/common/scope_exit.hpp>
#include <holdfast/detail/locks/async/waiter.hpp>
#include <holdfast/detail/locks/keys/claim_buffer.hpp>
#include <holdfast/detail/locks/keys/key_list.hpp>
#include <holdfast/detail/locks/keys/run_queue.hpp>
#include <utility>

namespace holdfast::inline v0_3::detail {

// The destructor takes them out of the pool's queues, if they are there.
template <class Table, std::size_t Capacity>
class async_claims {
 public:
  using table_type = Table;

  HOLDFAST_DETAIL_FAST_PATH async_claims() noexcept : buffer_() {}
  async_claims(const async_claims&) = delete;
  async_claims& operator=(const async_claims&) = delete;

  // Continuations run last of all, since one may put a new guard where this one was.
  HOLDFAST_DETAIL_FAST_PATH ~async_claims() {
    ready_list ready;
    if (is_queued_ && buffer_.count > 0) table().release(buffer_, ready, [] {});
    buffer_.~claim_buffer();
    delete note_;
  }

  // Whether the claims are in the pool's queues, either holding their keys or waiting for them.
  [[nodiscard]] bool is_queued() const noexcept { return is_queued_; }
  [[nodiscard]] Table& table() const noexcept { return *static_cast<Table*>(buffer_.pool); }
  [[nodiscard]] const typename Table::hold& keys() const noexcept { return buffer_; }
  [[nodiscard]] bool is_empty() const noexcept { return buffer_.count == 0; }

  template <class... Keys>
  HOLDFAST_DETAIL_FAST_PATH void add(Table& pool, lock_mode mode, Keys&... keys) {
    buffer_.pool = &pool;
    for_each_key([&](auto& key, lock_mode asked) HOLDFAST_DETAIL_FAST_LAMBDA { pool.add(buffer_, key, asked); }, mode,
                 keys...);
  }

  void move_to_heap() { buffer_.move_to_heap(); }

  // `blocked_thread` is the id of a thread that will block for the request, or zero.
  HOLDFAST_DETAIL_FAST_PATH void begin_call(call_site site, std::uintptr_t blocked_thread = 0) {
    if (!HOLDFAST_DETAIL_LIKELY(!table().count_call())) make_note(site, blocked_thread);
  }

  HOLDFAST_DETAIL_FAST_PATH bool try_acquire() {
    return is_queued_ = table().try_acquire(buffer_, 0, note_, buffer_.on_heap());
  }

  void count_refusal() { table().count_refusal(buffer_); }

  // Says whether the waiter waits. If it does, *this may be gone already.
  bool enqueue(async_waiter& waiter, request_phase from) {
    if (note_ != nullptr) note_->since = sync::now();
    is_queued_ = true;
    scope_exit undo{[this] { is_queued_ = false; }};
    const request_phase phase = table().enqueue(buffer_, waiter, from, note_);
    if (phase != request_phase::stopped) undo.cancel();
    return phase == request_phase::waiting;
  }

  // Leaves *this empty, and adds the requests that this grants to `ready`.
  void release(ready_list& ready) noexcept {
    if (std::exchange(is_queued_, false) && buffer_.count > 0) table().release(buffer_, ready, [] {});
    buffer_.clear();
    delete std::exchange(note_, nullptr);
  }

  // Releases the keys and remembers them. Gives what `then()` gives, which may hand *this to another thread.
  template <class Then>
  bool release_and_then(ready_list& ready, Then then) noexcept {
    is_queued_ = false;
    return table().release(buffer_, ready, then);
  }

  // Neither is queued.
  void swap_notes(async_claims& other) noexcept { std::swap(note_, other.note_); }

  void downgrade() noexcept {
    ready_list ready;
    table().downgrade(buffer_, ready);
  }

  void release() noexcept {
    ready_list ready;
    release(ready);
  }

  // The only step of a move that can fail. It is needed when `other` has more claims inside it than fit here.
  template <std::size_t OtherCapacity>
  void make_room_for(const async_claims<Table, OtherCapacity>& other) {
    buffer_.make_room_for(other.buffer_);
  }

  // *this is empty, and `other` is not waiting.
  template <std::size_t OtherCapacity>
  HOLDFAST_DETAIL_FAST_PATH void take_from(async_claims<Table, OtherCapacity>& other) noexcept {
    const auto move_claims = [&]() HOLDFAST_DETAIL_FAST_LAMBDA {
      buffer_.move_claims_from(other.buffer_);
      return buffer_.claims;
    };
    is_queued_ = std::exchange(other.is_queued_, false);
    if (is_queued_ && other.buffer_.count > 0 && !other.buffer_.on_heap()) {
      other.table().relink(other.buffer_, move_claims);
    } else {
      move_claims();
      // Only gdb/holdfast_printers.py reads it now, and would take the claims for those of a later waiter at that
      // address.
      if (is_queued_ && buffer_.on_heap() && buffer_.count > 0 && buffer_.claims->waiter != nullptr) {
        for (auto& each : buffer_) each.waiter = nullptr;
      }
    }
    other.buffer_.clear();
    // Queued claims point to their note. Others keep the note of the request that is about to queue them.
    if (is_queued_ || note_ == nullptr) std::swap(note_, other.note_);
  }

  // For a guard whose extend or wait has got its keys. The program may have given the guard other keys meanwhile.
  template <std::size_t OtherCapacity>
  void replace_with(async_claims<Table, OtherCapacity>& granted) noexcept {
    ready_list ready;
    release(ready);
    take_from(granted);
  }

  // *this is held. It takes the claims of `added` too, if it can without waiting. Otherwise it releases its own, moves
  // old and new into `added`, and gives false. If it throws, *this is unchanged.
  template <std::size_t OtherCapacity>
  bool extend_or_release(async_claims<Table, OtherCapacity>& added, ready_list& ready) {
    static_assert(OtherCapacity >= Capacity);
    const std::size_t held = buffer_.count;
    scope_exit undo{[&] { buffer_.truncate(held); }};
    for (auto& each : added.buffer_) {
      if (table().covers(buffer_, each)) continue;
      buffer_.reserve(buffer_.count + 1, [&](auto* copies) { table().relink(buffer_, [copies] { return copies; }); });
      buffer_.emplace(std::move(each));
    }
    const bool acquired = buffer_.count == held || table().try_acquire(buffer_, held, note_, buffer_.on_heap());
    undo.cancel();
    added.buffer_.clear();
    if (acquired) return true;
    table().release(buffer_, ready, [] {});
    is_queued_ = false;
    added.take_from(*this);
    return false;
  }

 private:
  template <class, std::size_t>
  friend class async_claims;

  HOLDFAST_DETAIL_SLOW_PATH void make_note(call_site site, std::uintptr_t blocked_thread) {
    delete std::exchange(note_, new request_note{site, blocked_thread});
  }

  request_note* note_ = nullptr;
  union {
    claim_buffer<typename Table::hold, Capacity> buffer_;
  };
  bool is_queued_ = false;
};

}  // namespace holdfast::inline v0_3::detail
