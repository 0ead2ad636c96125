// What a pool tells its monitor, and what the monitor asks of the pool. The monitor's side is in detail/locks/monitor.
// Neither includes the other, and pool_record is all that a pool knows of it.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <holdfast/detail/locks/keys/key_label.hpp>
#include <holdfast/detail/locks/keys/thread_use.hpp>
#include <holdfast/detail/platform/call_site.hpp>
#include <holdfast/detail/platform/clocks.hpp>
#include <holdfast/detail/platform/config.hpp>
#include <string_view>
#include <utility>

HOLDFAST_DETAIL_BEGIN_FALSE_WARNINGS
namespace holdfast::inline v0_3::detail {

// One key that is held or wanted.
struct listed_key {
  key_label label;
  lock_mode mode = lock_mode::none;
  const void* claim = nullptr;  // It is only compared, to match a waiter's keys with the holders'.
  std::uintptr_t thread = 0;    // Its holder's sync::thread_id().
};

// Where and when a request of a monitored async pool was used. The end of the file's name is copied, because a guard
// may outlive the module that asked for it.
struct request_note {
  request_note(call_site site, std::uintptr_t blocked_thread) noexcept : line(site.line), thread(blocked_thread) {
    const std::string_view whole{site.file};
    whole.substr(whole.size() - (std::min)(whole.size(), sizeof file - 1)).copy(file, sizeof file - 1);
  }

  char file[100] = {};
  int line;
  std::uintptr_t thread;  // The sync::thread_id() of a thread that blocks for the request, or zero.
  steady_time since = sync::now();
};

// One key of such a request. The two pointers name requests, and are only compared.
struct queued_key {
  key_label label;
  lock_mode mode;
  request_note note;
  const void* request;
  const void* behind;  // The nearest that conflicts with it in this key's queue, or null if it is admitted.
};

// Receives the keys that a pool or a wait lists for a report.
class key_sink {
 public:
  virtual void add(const listed_key& key) = 0;
  virtual void add_queued(const queued_key& key) = 0;

 protected:
  ~key_sink() = default;
};

struct pool_description {
  std::string_view type;
  std::size_t stripes = 0;
  // A pool of exact keys knows its holders. Those of a striped pool are in the thread_use of each thread.
  void (*list_holders)(void* table, key_sink& sink) = nullptr;
  void* table = nullptr;
};

// A call that could not have its keys at once, from then until it has them or gives up.
class pool_wait {
 public:
  pool_wait(const thread_use* waiting, const key_label& awaited) noexcept : use(waiting), key(awaited) {}
  pool_wait(const pool_wait&) = delete;
  pool_wait& operator=(const pool_wait&) = delete;

  // Any thread may call this while the wait lasts.
  virtual void list_keys(key_sink& sink) const = 0;

  // Takes the top halves of the hashes of two keys that met on a stripe.
  void set_collision(std::uint32_t mine, std::uint32_t other) noexcept { common_bits = std::countl_zero(mine ^ other); }
  [[nodiscard]] bool is_collision() const noexcept { return common_bits >= 0; }

  const thread_use* use;  // Null for an async request, which its pool lists.
  key_label key;          // The key that was first found in the way.
  int common_bits = -1;   // The two keys share a stripe in every pool of up to 2^common_bits stripes.
  bool has_timed_out = false;

  // These belong to the monitor.
  steady_time since{};
  pool_wait* older = nullptr;
  pool_wait* newer = nullptr;
  bool was_collision_at_first = false;

 protected:
  ~pool_wait() = default;
};

// The monitor's record of one pool.
class pool_record {
 public:
  // Gives the calling thread's thread_use for this pool. It allocates at the thread's first call.
  virtual thread_use& own_use() = 0;
  // For a release, which cannot fail. Gives null if the thread has made no call.
  virtual thread_use* find_own_use() noexcept = 0;

  // For a call that could wait, on a thread that holds other monitored pools. It may raise `lock_order`.
  virtual void check_order(thread_use& use) = 0;

  virtual void begin_wait(pool_wait& wait) noexcept = 0;
  virtual void end_wait(pool_wait& wait) noexcept = 0;

  // The head of the list of all threads' uses, which may be walked without a lock.
  [[nodiscard]] virtual const thread_use* first_use() const noexcept = 0;

  // Takes the pool out of the report. Gives true if the record has been freed, which it is not if `keep` is true.
  virtual bool end(bool keep) noexcept = 0;

 protected:
  ~pool_record() = default;
};

// The monitor sees the wait for as long as this object lives.
template <class ListKeys>
class scoped_wait final : public pool_wait {
 public:
  template <class Prepare>
  scoped_wait(pool_record& record, const thread_use* waiting, const key_label& awaited, ListKeys list,
              Prepare prepare) noexcept
      : pool_wait(waiting, awaited), record_(record), list_(std::move(list)) {
    prepare(*this);
    record.begin_wait(*this);
  }
  scoped_wait(pool_record& record, const thread_use* waiting, const key_label& awaited, ListKeys list) noexcept
      : scoped_wait(record, waiting, awaited, std::move(list), [](pool_wait& /*wait*/) {}) {}
  ~scoped_wait() { record_.end_wait(*this); }

  void list_keys(key_sink& sink) const override { list_(sink); }

 private:
  pool_record& record_;
  ListKeys list_;
};

// Lists the keys of a call on a keyed pool.
template <class Claim>
struct claim_lister {
  void operator()(key_sink& sink) const {
    for (const Claim* each = first; each != last; ++each)
      sink.add({detail::label_of(each->key, each->hash), each->mode, each});
  }

  const Claim* first;
  const Claim* last;
};

// A lock_monitor begins with this, so that a pool can reach it without its definition.
struct monitor_entry {
  // Points `link` to a new record, unless another thread has done so. It runs in the module that built the monitor.
  void (*attach)(monitor_entry& monitor, std::atomic<pool_record*>& link, std::string_view name,
                 const pool_description& pool);
};

}  // namespace holdfast::inline v0_3::detail
HOLDFAST_DETAIL_END_FALSE_WARNINGS
