// Waiting on a key and downgrading, for both kinds of blocking pool. A Kind is as in pool_scenarios.hpp.
#pragma once

#include "pool_scenarios.hpp"

namespace model {

// The notifier releases the key before it notifies, or after.
template <class Kind, bool NotifiesFirst>
struct notification_against_release : pool_scenario<Kind, 2> {
  void run(int thread) {
    auto guard = this->pool.lock(Kind::key(0));
    if (thread == 1) return guard.wait([&] { return this->data[0].read() == 1; });
    this->data[0].write();
    if (!NotifiesFirst) guard.unlock();
    this->pool.notify_one(Kind::key(0));
  }
};

enum class quitting { by_time_out, by_stop, by_false_predicate };

// The oldest waiter never takes what the notification is about, so the one behind it must get it.
template <class Kind, quitting How>
struct notification_is_passed_on : pool_scenario<Kind, How == quitting::by_stop ? 4 : 3> {
  enum { quitter, taker, notifier, stopper };

  void run(int thread) {
    take_turn(thread == stopper ? notifier : thread);
    if (thread == stopper) return world::current->request_stop();
    auto guard = this->pool.lock(Kind::key(0));
    const auto is_taken = [&] { return this->data[0].read() == 2; };
    if (thread == quitter && How == quitting::by_time_out) {
      static_cast<void>(guard.wait_for(time_limit(), is_taken));
    } else if (thread == quitter) {
      How == quitting::by_stop ? static_cast<void>(guard.wait_until(std::stop_token{}, is_taken))
                               : guard.wait(is_taken);
    } else {
      if (thread == taker) guard.wait([&] { return this->data[0].read() == 1; });
      this->data[0].write();
      guard.unlock();
      this->pool.notify_one(Kind::key(0));
    }
  }
};

// No waiter's predicate is true yet, so the first notification must end although all wait again. With three, the
// key's list is never empty meanwhile.
template <class Kind>
struct notification_ends : pool_scenario<Kind, 4> {
  void run(int thread) {
    if (thread != 3) {
      auto guard = this->pool.lock(Kind::key(0));
      guard.wait([&] { return ++tests, this->data[0].read() == 1; });
      return;
    }
    take_turn(1);
    RL_ASSERT(this->pool.lock(Kind::key(0)).owns_lock());
    this->pool.notify_one(Kind::key(0));
    take_turn(2);
    RL_ASSERT(tests == 6);
    const auto guard = this->pool.lock(Kind::key(0));
    this->data[0].write();
    this->pool.notify_all(Kind::key(0));
  }

  int tests = 0;
};

// The oldest waits on both keys, and must take only one of the two notifications. The other is for one of the rest.
template <class Kind>
struct waiter_of_two_keys : pool_scenario<Kind, 3> {
  void run(int thread) {
    take_turn(thread);
    auto guard = this->pool.lock(Kind::key(thread == 1 ? 1 : 0), Kind::key(1));
    if (thread != 2) return guard.wait([&] { return this->data[0].read() == 1; });
    this->data[0].write();
    this->pool.notify_one(Kind::key(0));
    this->pool.notify_one(Kind::key(1));
  }
};

// The writer must not get in between, and the reader must see what was written before the downgrade.
template <class Kind>
struct downgrade_against_a_writer : pool_scenario<Kind, 3> {
  void run(int thread) {
    auto guard = thread == 2 ? this->pool.lock_shared(Kind::key(0)) : this->pool.lock(Kind::key(0));
    if (thread == 2) return static_cast<void>(this->data[0].read());
    this->data[0].write();
    if (thread == 1) return;
    const int written = this->data[0].read();
    guard.downgrade();
    world::step();
    RL_ASSERT(this->data[0].read() == written);
  }
};

template <class Kind>
struct downgrade_wakes_a_reader : pool_scenario<Kind, 2> {
  void run(int thread) {
    if (thread == 1) take_turn(1);
    auto guard = thread == 1 ? this->pool.lock_shared(Kind::key(0)) : this->pool.lock(Kind::key(0));
    if (thread == 0) {
      take_turn(1);
      guard.downgrade();
    }
    this->meet();
  }
};

template <class Kind>
void check_waits(runner& models, const std::string& kind) {
  const auto name = [&](const char* scenario) { return kind + ": " + scenario; };
  models.check<notification_against_release<Kind, true>>(name("a notification before the release"), {2, 5'000});
  models.check<notification_against_release<Kind, false>>(name("a notification after the release"), {2, 5'000});
  models.check<notification_is_passed_on<Kind, quitting::by_time_out>>(name("a notification against a time-out"),
                                                                       {0, 10'000});
  models.check<notification_is_passed_on<Kind, quitting::by_stop>>(name("a notification against a stop"), {0, 10'000});
  models.check<notification_is_passed_on<Kind, quitting::by_false_predicate>>(name("a notification is passed on"),
                                                                              {0, 5'000});
  models.check<notification_ends<Kind>>(name("a notification ends"), {search::none, 3'000});
  models.check<waiter_of_two_keys<Kind>>(name("two notifications for a waiter of two keys"), {0, 3'000});
  models.check<downgrade_against_a_writer<Kind>>(name("a downgrade against a writer"), {1, 10'000});
  models.check<downgrade_wakes_a_reader<Kind>>(name("a downgrade wakes a reader"), {2, 3'000});
}

}  // namespace model
