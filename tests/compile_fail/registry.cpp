#include <holdfast/registry.hpp>
#include <memory>

using int_factory = holdfast::factory<int>;

void misuse(holdfast::registry<int_factory>& factories, holdfast::registry<int>& numbers) {
  auto counting = [count = 0]() mutable { return std::make_unique<int>(++count); };
  const auto listener = [](const auto& /*before*/, const auto& /*after*/) {};
  holdfast::instance<int> made = factories.create("counting");
#if defined(MUTABLE_CREATOR_IN_FACTORY)
  const int_factory racy = counting;
#elif defined(RAW_POINTER_IN_FACTORY)
  const int_factory leaky = [] { return new int{1}; };
#elif defined(MUTABLE_CREATOR_IN_ADD)
  factories.add("counting", counting);
#elif defined(MUTABLE_CREATOR_IN_TRANSACTION)
  factories.update([&](holdfast::registry<int_factory>::transaction& tx) { tx.replace("counting", counting); });
#elif defined(DISCARDED_REGISTRATION)
  numbers.add_scoped("one", 1);
#elif defined(DISCARDED_SUBSCRIPTION)
  numbers.subscribe(listener);
#elif defined(CREATOR_OF_A_RAW_POINTER)
  factories.add("raw", [] { return new int{1}; });
#elif defined(VERSION_AS_AN_ARGUMENT)
  made = factories.create("counting", "1.0");
#elif defined(WORK_ON_A_COPY)
  holdfast::serialized<int>{1}.with([](int value) { static_cast<void>(++value); });
#elif defined(RELEASED_INSTANCE)
  delete made.release();
#elif defined(INSTANCE_RESET_TO_A_POINTER)
  made.reset(new int{1});
#elif defined(INSTANCE_OF_A_POINTER)
  const holdfast::instance<int> bare{new int{1}};
#endif
  made.reset();
  factories.add("counting", holdfast::serialized(counting));
  const auto entry = numbers.add_scoped("one", 1);
  const auto watching = numbers.subscribe(listener);
}
