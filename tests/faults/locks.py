"""The faults that are planted in the mutexes and the pools."""
from . import model

mutex, pools, tasks = map(model, ["model_mutex", "model_pools", "model_async"])

QUEUE = "mutex/wait_queue.hpp"
RAW = "mutex/raw_mutex.hpp"
BUCKET = "locks/keyed/key_bucket.hpp"
KEY_QUEUE = "locks/keyed/key_queue.hpp"
REQUEST = "locks/keyed/key_request.hpp"
KEY_TABLE = "locks/keyed/key_table.hpp"
STRIPES = "locks/striped/stripe_table.hpp"
LOCKING = "locks/striped/stripe_array.hpp"
SHARED_STRIPE = "mutex/shared_stripe_mutex.hpp"
CONDITIONS = "locks/keys/conditions.hpp"
SLEEPER = "locks/keys/sleeping_thread.hpp"
WAIT_GOAL = "locks/async/wait_goal.hpp"
GUARD = "../locks/pool_guard.hpp"
STOP = "mutex/stop_limit.hpp"
WAITER = "locks/async/waiter.hpp"
CONTINUATIONS = "locks/async/continuations.hpp"
ASYNC_TABLE = "locks/async/async_table.hpp"
ASYNC_QUEUES = "locks/async/request_queues.hpp"
ASYNC_CLAIMS = "locks/async/async_claims.hpp"

# The two orders in SLEEPER guard only the end of a plain object on a stack, which Relacy does not see.
ORDERED = {
    QUEUE: mutex("stripe: three threads", "mutex: a waiter gives up"),
    RAW: mutex("writer and reader", "raw_mutex"),
    SHARED_STRIPE: pools("a sole reader", "striped: a downgrade"),
    BUCKET: pools("a bucket", "a guard moves", "keyed: extend grows"),
    "locks/keys/thread_use.hpp": pools("published keys"),
    WAITER: tasks("copies of a task", "releases in two buckets"),
    CONTINUATIONS: tasks("many keys for a thread"),
}

STRONGER_THAN_NEEDED = [
    # This one is needed, but only for the plain member `is_queued_` of the claims, which Relacy does not see.
    (WAITER, "number_of(to), std::memory_order_acq_rel)", 1),
    # So is the acquire here, for the plain members of a node that a thread read while the bucket was inflated.
    (BUCKET, "address_of(&successor), std::memory_order_acq_rel)", 1),
    # A waiter goes by these two loads, and accepts a mixture of keys.
    ("locks/keys/thread_use.hpp", "rest = used_.load(std::memory_order_acquire)", 1),
    ("locks/keys/thread_use.hpp", "key_at(index, heads_[index].tag.load(std::memory_order_acquire))", 1),
    # Nothing is read after this load.
    ("locks/keys/thread_use.hpp", "tag.load(std::memory_order_acquire) == tag", 1),
    # A waiter's write of the flags already orders its load of the count before the next waker's increment.
    (QUEUE, "wakes_.load(std::memory_order_acquire)", 1),
    (QUEUE, "wakes_.fetch_add(1, std::memory_order_release)", 2),
    # These clear flags. An unlock that still sees them set only wakes for nothing, so acq_rel would do.
    (QUEUE, "fetch_and(~sleepers, std::memory_order_seq_cst)", 1),
    (QUEUE, "std::memory_order_seq_cst));\n    if ((seen & sleepers)", 1),
]

PLANTED = [
    ("a grant that ignores a failed step", ASYNC_QUEUES, "waiter.try_wake()", "(waiter.try_wake() || true)", tasks("withdrawal against a grant")),
    ("a grant of the first key that comes free", ASYNC_QUEUES, "waiter.count_admission()", "true", tasks("two releases")),
    ("no admission of a task behind a reader", ASYNC_QUEUES, "!node->is_first && !admits_behind(*node->previous, node->mode)", "!node->is_first", tasks("readers share")),
    ("a stop that keeps its place in the queues", WAITER, "ready) noexcept {\n    release_keys(ready);", "ready) noexcept {\n    static_cast<void>(ready);", tasks("grant against stop")),
    ("a stop that is lost before joining", WAITER, "    request_phase last = request_phase::created;\n", "if (phase() == request_phase::created) return;\nrequest_phase last = request_phase::created;\n", tasks("stop against joining")),
    ("an abandoned request that keeps its keys", WAITER, "    release_keys(ready);\n    discard();", "if (last == request_phase::waiting) release_keys(ready);\ndiscard();", tasks("withdrawal against a grant")),
    ("a withdrawal that keeps the queue's reference", WAITER, "if (last == request_phase::waiting) release();", "", tasks("withdrawal against a grant")),
    ("a dropped task that abandons nothing", WAITER, "if (!waiter_->is_finished()) waiter_->abandon();", "", tasks("never resumed")),
    ("a task that resumes a finished request", WAITER, "if (finish() == request_phase::finished) return;", "static_cast<void>(finish());", tasks("withdrawal against a grant")),
    ("no reference for the queue", WAITER, "    retain();\n", "", tasks("two releases")),
    ("an early stop that enqueue ignores", ASYNC_TABLE, "if (waiter.begin_waiting(from))", "if (waiter.begin_waiting(from) || true)", tasks("stop against joining")),
    ("a relink without the mutex", ASYNC_TABLE, "const locked_buckets locked = lock(originals);", "", tasks("a guard moves")),
    ("a pool's mutex that must outlast its unlock", ASYNC_QUEUES, "  raw_mutex mutex;", "  stripe_mutex mutex;", tasks("the pool ends")),
    ("no wake of a waiting thread", CONTINUATIONS, "sync::wake_one(&resumed_);", "", tasks("two releases: a thread")),
    ("an extend that hides its release", ASYNC_CLAIMS, "if (acquired) return true;", "if (acquired || true) return true;", tasks("extend against a release")),
    ("a withdrawal that does not wait for a stop", WAITER, "if (last == request_phase::stopping) {", "if (last == request_phase::stopping) {\n return request_phase::stopped;", tasks("withdrawal during a stop")),
    ("no wake-up after a stop", WAITER, "sync::wake_all(&phase_);", "", tasks("withdrawal during a stop")),
    ("buckets that are locked in the order of the call", ASYNC_QUEUES, "a < b ? a : b", "a", tasks("joining several queues")),
    ("a second bucket that is not locked", ASYNC_QUEUES, "if (a != b) higher_->mutex.lock();", "higher_ = lower_;", tasks("joining several queues")),
    ("no admission after a downgrade", ASYNC_TABLE, "if (each.is_queued) request_bucket::admit_from(*each.next, ready);", "static_cast<void>(ready);", tasks("a downgrade")),
    ("a task that swallows a notification", WAIT_GOAL, "is_true()) return false;\n    entries.pass_on(ready);", "is_true()) return false;", tasks("a notification is passed on")),
    ("a task that gives up and swallows a notification", WAIT_GOAL, "entries.leave();\n    entries.pass_on(ready);", "entries.leave();\nstatic_cast<void>(ready);", tasks("a notification against a withdrawal")),
    ("a task that begins to wait after its release", WAIT_GOAL, "(ready, begin_waiting))", "(ready, [] { return true; }) && begin_waiting())", tasks("a notification against a release")),
    ("a stop that is lost while a task is woken", WAITER, "if (last >= request_phase::granted) return;", "if (last >= request_phase::woken) return;", tasks("a notification against a stop")),
    ("a withdrawal that does not wait for a predicate", WAITER, "} else if (last == request_phase::testing) {", "} else if (false) {", tasks("a notification against a withdrawal")),

    ("a thread that joins the lists after its release", GUARD, "entries.join(table(), keys_, self);\n        unlock();", "unlock();\nentries.join(table(), keys_, self);", pools("striped: a notification after")),
    ("a thread that swallows a notification", GUARD, "{ entries.pass_on(ready); }", "{}", pools("striped: a notification is passed on")),
    ("a thread that leaves before its notifier has finished", SLEEPER, "if (!try_wake())", "if (false)", pools("striped: a notification against")),
    ("no wake-up of a notified thread", SLEEPER, "sync::wake_one(word);", "static_cast<void>(word);", pools("striped: a notification after")),
    ("a notification that goes round for ever", CONDITIONS, "notified.notified_up_to, notify_count::one", "last_ticket_, notify_count::one", pools("striped: a notification ends")),
    ("a notification that stops at a waiter that has one", CONDITIONS, "!entry.waiter->try_wake()) continue;", "!entry.waiter->try_wake()) return;", pools("striped: two notifications")),
    ("a downgrade that frees its stripe", SHARED_STRIPE, "lock.word.store(stripe_words::sole_reader,", "lock.word.store(0,", pools("striped: a downgrade against")),
    ("no wake-up by a stripe's downgrade", SHARED_STRIPE, "core_.release<downgrading_access>();", "downgrading_access::give_back(core_.word());", pools("striped: a downgrade wakes")),
    ("a downgrade that frees its key", BUCKET, "    readers_.insert(writer);\n", "writer.status = node_status::absent;\n", pools("keyed: a downgrade against")),
    ("no wake-up by a key's downgrade", BUCKET, "wake_first_waiters(writer.hash);", "", pools("keyed: a downgrade wakes")),

    ("no wake-up", QUEUE, "sync::wake_one(wakes);", "{}", mutex("two threads")),
    ("no wake-up of the preferred waiter", QUEUE, "sync::wake_all(flags);", "{}", mutex("hand-off")),
    ("no wake-up of a second preferred waiter", QUEUE, "sync::wake_all(&flags_);", "{}", mutex("preferences lapse")),
    ("no wake-up passed on", QUEUE, "sync::wake_one(&wakes_);", "", mutex("readers all enter")),
    ("no wake-up by a waiter that gives up", QUEUE, "if (acquired && !admits_others)", "if (!admits_others)", mutex("a waiter gives up")),
    ("no wake-up of the next reader", QUEUE, "if (acquired && !admits_others)", "if (acquired)", mutex("readers all enter")),
    ("no flag set again by a waiter that gets in", QUEUE, "flags_.fetch_or(sleepers,", "flags_.fetch_or(0,", mutex("three threads")),
    ("no count of an unlock's wake-up", QUEUE, "!= 0) wakes_.fetch_add(1,", "!= 0) wakes_.fetch_add(0,", mutex("two threads")),
    ("no count of a wake-up passed on", QUEUE, "    wakes_.fetch_add(1,", "    wakes_.fetch_add(0,", mutex("readers all enter", "give")),
    ("no attempt between the flag and the sleep", QUEUE, "acquired = spin_closely(attempt_fairly,", "acquired = false && spin_closely(attempt_fairly,", mutex("two threads")),
    ("no time-out for the waiter that set a flag", QUEUE, "set_a_flag ? first_timeout()", "false ? first_timeout()", mutex("two threads")),
    ("no time-out for a preferred waiter", QUEUE, "((seen ^ next) & (sleepers | preferred_asleep))", "((seen ^ next) & sleepers)", mutex("an unlock stalls")),
    ("no second time-out", QUEUE, "self.timeout_growth * self.timeout", "0 * self.timeout", mutex("end early")),
    ("an unlock that overlooks the preferred waiter", QUEUE, "& (sleepers | preferred_asleep)) != 0;\n  }", "& sleepers) != 0;\n  }", mutex("three threads", "give")),
    ("no preference", QUEUE, "self.is_preferred = claim_preference();", "{}", mutex("hand-off")),
    ("no preference against waiters", QUEUE, "(self.is_preferred || !has_preferred_waiter(lock))", "true", mutex("hand-off")),
    ("no preference against lock", RAW, "!queue_.has_preferred_waiter(word_) ||", "true ||", mutex("hand-off")),
    ("no preference against try_lock", RAW, "!queue_.has_preferred_waiter(word_) &&", "", mutex("hand-off")),
    ("no end of a preference", QUEUE, "if (self.is_preferred) end_preference();", "", mutex("hand-off")),
    ("no lapse of a preference", QUEUE, "return preference_left(flags).count() > 0;", "return true;", mutex("suspended")),
    ("no look when a preference lapses", QUEUE, "(preferred | preferred_asleep)) == preferred)", "0) == preferred)", mutex("stripe: a preferred")),
    ("no wake-up of a missed preferred waiter", QUEUE, "is_free(lock)) release_and_wake([] {});", "is_free(lock)) {}", mutex("waiter stalls")),
    ("a preference kept through a fork", QUEUE, "(flags & stamp_mask) == process_stamp()", "true", mutex("a fork")),
    ("no light fence after a stripe's release", QUEUE, "sync::light_fence();", "", mutex("releases first")),
    ("a stripe that reads its flags first", RAW, "queue_.release_and_read_flags(", "queue_.read_flags_and_release(", mutex("releases first")),
    ("a mutex that releases first", RAW, "queue_.read_flags_and_release(", "queue_.release_and_read_flags(", mutex("destroys")),
    ("no wait on the system clock", "mutex/deadline.hpp", "if (asked <= clock_check_interval())", "if (true)", mutex("steps past")),
    ("a short time-out on the system clock", "mutex/deadline.hpp", "if (asked <= clock_check_interval())", "if (false)", mutex("a deadline on")),

    ("no change of the word by a stop", STOP, "fetch_add(request.harmless_step,", "fetch_add(0,", pools("races the sleep")),
    ("no wake-up by a stop", STOP, "sync::wake_thread(&request.word, thread);", "", pools("races the sleep")),
    ("a stop that wakes any one sleeper", STOP, "sync::wake_thread(&request.word, thread);", "sync::wake_one(&request.word);", pools("striped: a stop beside")),
    ("no change of the flags by a stop", QUEUE, "no_deadline(), stop_unit}", "no_deadline(), 0}", pools("striped: a stop of")),

    ("a writer that overlooks counted readers", SHARED_STRIPE, "{ return lock.has_counted_readers(); }", "{ return lock.has_counted_readers() && false; }", pools("a sole reader")),
    ("a counted reader that overlooks a writer", SHARED_STRIPE, "{ return lock.has_writer(); }", "{ return lock.has_writer() && false; }", pools("a sole reader")),
    ("a sole reader that is released as a counted one", LOCKING, "mutex.try_read_alone())) return true;", "mutex.try_read_alone())) return claim.release = stripe_release::unlock_shared, true;", pools("a sole reader")),
    ("a counted reader that is released as the sole one", LOCKING, "claim.release = stripe_release::unlock_shared;", "", pools("a sole reader")),
    ("a stripe that looks free with counted readers", SHARED_STRIPE, " && !lock.has_counted_readers(); }", "; }", pools("behind a counted reader")),
    ("no wake-up by a holder that finds the stripe contested", RAW, "give_up() noexcept {\n    release<Access>();", "give_up() noexcept {\n    Access::give_back(word_);", pools("a sole reader")),
    ("a reader that stays counted in a forked child", LOCKING, "each.mutex.forget_readers();", "static_cast<void>(each);", pools("a fork under")),

    ("no sorting for the address order", LOCKING, "request.sort();", "", pools("crossed back-offs")),
    ("no de-duplication in the address order", LOCKING, "index_of(last->hash) == index;", "last == first;", pools("crossed back-offs")),
    ("a key that is written on a stripe taken for reading", LOCKING, " && held.stripe_mode >= failed.mode", "", pools("on one stripe")),
    ("no back-off", LOCKING, "if (suits_any_order(request)) {", "if (false) {", pools("backs off")),
    ("a back-off that waits out of order", LOCKING, "each, first_attempt{})", "each, wait_forever{})", pools("crossed back-offs")),
    ("a back-off that keeps the earlier stripes", LOCKING, "    give_back(first, &failed);\n", "", pools("backs off")),
    ("a back-off that keeps the awaited stripe", LOCKING, "awaited > &failed)", "false)", pools("backs off")),
    ("a stripe that does not pass to the thread's other guard", STRIPES, "stripes_.pass_on(ended, mine);", "{}", pools("striped: extend beside")),
    ("an extend that waits with its stripes", STRIPES, "} else if constexpr (array::can_try) {\n", "} else if constexpr (array::can_try) {\nwhile (!acquired)", pools("striped: crossed extends")),
    ("an extend that releases stripes beside another guard", STRIPES, "acquired = take_nested(added, wait_forever{}, &all);", "", pools("striped: extend beside")),
    ("an extend that always gives true", GUARD, "return held_throughout;", "return true;", pools("crossed extends")),
    ("an extend that waits with its keys", KEY_TABLE, "if (held_by_thread_().has_keys_in(this, &all))", "if (true)", pools("keyed: crossed extends")),
    ("an extend that releases keys beside another guard", KEY_TABLE, "if (held_by_thread_().has_keys_in(this, &all))", "if (false)", pools("keyed: extend beside")),
    ("no relinking when a guard grows", GUARD, "table().relink(keys_, copies);", "", pools("keyed: extend grows")),

    ("an inflation that drops the holder", BUCKET, "holders_like(holder).insert(holder);", "static_cast<void>(holder);", pools("a bucket")),
    ("a deflation with waiters", BUCKET, "if (queues.empty() && ", "if (", pools("a bucket")),
    ("a deflation with several nodes", BUCKET, "holders.has_several() || ", "", pools("several nodes")),
    ("a deflation with a writer and a reader", BUCKET, " || (!writers_.empty() && !readers_.empty())", "", pools("writer leaves a reader")),
    ("a deflation with reservations", BUCKET, " && reservations.empty()", "", pools("keyed: crossed", "a reservation")),
    ("no wake-up of a key's waiter", BUCKET, "if (sleeper != nullptr) sync::wake_one(sleeper);", "", pools("keyed: hand-off")),
    ("no wake-up of a second key's waiter", BUCKET, "if (to_wake_ != nullptr) sync::wake_one(to_wake_);", "", pools("two queues")),
    ("no wake-up on a key's release", BUCKET, "from != nullptr && to != &holders_like(node)", "from != nullptr && to == &reservations", pools("keyed: hand-off")),
    ("no wake-up when a held key turns reserved", BUCKET, "from != nullptr && to != &holders_like(node)", "to == nullptr", pools("turns reserved")),
    ("no wake-up after a guard moves", BUCKET, "if (node.status == node_status::moving)", "if (false)", pools("a guard moves")),
    ("no wake-up by a key's waiter that gives up", BUCKET, "waiter.wanted.status != node_status::held || ", "", pools("first waiter gives up")),
    ("no wake-up of a key's next reader", BUCKET, " || !waiter.wanted.excludes(next->wanted)", "", pools("in a chain")),
    ("no wake-up by a waiter that is no longer first", BUCKET, "const next = waiter.behind();", "const next = queues.find_first(waiter.hash, [&](key_waiter& first) { return &first == &waiter; }) ? waiter.behind() : nullptr;", pools("cuts into a chain")),
    ("a moving key that denies a holder", REQUEST, "!buckets_.thread_holds(wanted, wanted.mode)", "true", pools("meets a moving guard")),
    ("a moving key that admits an upgrader", REQUEST, "thread_holds(wanted, wanted.mode)", "thread_holds(wanted)", pools("meets a moving guard")),
    ("no preference for a key's waiter", REQUEST, "return preferred != nullptr;", "return false;", pools("keyed: hand-off")),
    ("no preference for a sleeping writer", KEY_QUEUE, "is_starving_ || sync::now() - first_since_ >= starvation_threshold()", "is_starving_", pools("first waiter gives up")),
    ("no starving at the front", KEY_QUEUE, "if (woken_at_ - first_since_ >= starvation_threshold())", "if (false)", pools("keyed: hand-off")),
    ("no starving further back", KEY_QUEUE, "if (is_first_ && time - call.since >= starvation_threshold())", "if (false)", pools("second waiter")),
    ("no lapse of a key's preference", KEY_QUEUE, " && sync::now() < preference_end()", "", pools("suspended")),
    ("no look when a key's preference lapses", REQUEST, "retry_at_ = preferred->preference_end();", "{}", pools("suspended")),
    ("a preference for a waiter that gives way", KEY_QUEUE, "if (gives_way_) return false;", "", pools("that gives way")),
    ("a preference against an older call", REQUEST, "is_older(first.call, first.wanted, call_, wanted)", "first.call.since <= call_.since", pools("keyed: crossed", "keyed: three pairs")),
    ("a queue that ignores age", KEY_QUEUE, "is_older(call, wanted, other.call, other.wanted)", "false", pools("oldest call")),
    ("an upgrader that waits its turn", KEY_QUEUE, "upgrades ? 2 : 3", "3", pools("an upgrader goes")),
    ("an awaited reader that waits its turn", KEY_QUEUE, "call.is_awaited ? 1", "false ? 1", pools("reader goes first")),
    ("an awaited reader that gives way", REQUEST, "(call_.is_awaited || (bucket", "((bucket", pools("reader of two keys")),
    ("no promotion by the search", REQUEST, "promote(reached);", "{}", pools("reader is told")),
    ("no promotion after a reader's own look", REQUEST, "if (is_awaited) promote(waiter);", "", pools("finds out")),
    ("no wake-up of a promoted reader", REQUEST, "bucket.wake(reader);", "", pools("reader is told")),
    ("no reservation", REQUEST, " reserve_all();\n", " {}\n", pools("beats retaking")),
    ("no reservation of a key given back", REQUEST, "is_reserving_ ? reserve(each)", "false ? reserve(each)", pools("is renewed")),
    ("no renewal of a reservation", REQUEST, "void reserve_all() {", "void reserve_all() {\nif (is_reserving_) return;", pools("is renewed")),
    ("no lapse of a reservation", "locks/keyed/key_node.hpp", "reserved_until.load(std::memory_order_relaxed)", "INT64_MAX", pools("reservation lapses")),
    ("no end to giving way", REQUEST, "(std::min)(call_.gives_way_since, time)", "time", pools("a call only once")),
    ("no end to giving way passed along a queue", KEY_QUEUE, "to.call.gives_way_since = from.call.gives_way_since;", "", pools("a queue only once")),
    ("a new start of giving way at any holder", REQUEST, ": refusal::held_by_another;", ": refusal::held_by_another, call_.gives_way_since = no_deadline();", pools("a queue only once")),
    ("no new start of giving way after a release", BUCKET, "first.call.gives_way_since = no_deadline();", "static_cast<void>(first);", pools("binds again")),
    ("a reservation that denies try_lock", REQUEST, "heeds_reservations_ = will_wait;", "static_cast<void>(will_wait);", pools("yields to try_lock")),
    ("a reservation that denies a holder of keys", REQUEST, "older == nullptr || holds_keys()", "older == nullptr", pools("yields to a holder")),
    ("a holder of keys that sleeps behind one that gives way", BUCKET, "if (next != nullptr) wake(*next);", "", pools("a holder passes")),
    ("a reservation that never grows", REQUEST, "2 * call_.longest_hold", "0 * call_.longest_hold", pools("outlasts long holds")),
    ("a reservation that grows too far", REQUEST, "2 * call_.longest_hold", "4 * call_.longest_hold", pools("lapses too")),
    ("a first reservation that is long already", REQUEST, "if (time - first_reserved_ >= length)", "", pools("a first reservation")),
    ("a reservation that denies an older call", REQUEST, "is_older(*other.reserver, other, call_, wanted)", "true", pools("keyed: crossed", "keyed: three pairs")),
    ("no wake-up when a reservation is given up", BUCKET, "from != nullptr && to != &holders_like(node)", "from == &holders_like(node) && to != &holders_like(node)", pools("is given up")),
    ("no keys given back before waiting", REQUEST, "undo{[this] { give_back(); }}", "undo{[] {}}", pools("keyed: crossed pairs")),
    ("a re-entry that is let in", REQUEST, "(other.mode == lock_mode::exclusive || bars_reentry(other, wanted))", "other.mode == lock_mode::exclusive", pools("keyed: re-entry")),
    ("a re-entry that waits", KEY_TABLE, "if (may_wait<Limit>) raise_nested_lock(*own);", "if (may_wait<Limit>) return request.wait_for_all(blocked, graph_, deadline{});", pools("keyed: re-entry")),
    ("a search for re-entry that ends at the first busy key", REQUEST, "wanted != claims_.end(); ++wanted", "wanted == blocked; ++wanted", pools("keyed: re-entry")),
    ("readers of a key that exclude each other", REQUEST, "? lock_mode::exclusive : lock_mode::shared", "? lock_mode::shared : lock_mode::shared", pools("readers wake in a chain")),
    ("no re-entry for the reader of a stripe", "locks/striped/stripe_nesting.hpp", "? lock_mode::exclusive : lock_mode::shared", "? lock_mode::shared : lock_mode::shared", pools("striped: re-entry")),
    ("no cycle report", "locks/keyed/wait_graph.hpp", "if (closes_cycle)", "if (false)", pools("a cycle of two")),
]
