#include <holdfast/registry.hpp>

int misuse(const holdfast::registry<int>& numbers, const holdfast::registry<holdfast::factory<int>>& factories) {
  const auto view = numbers.read();
  const auto newest = holdfast::newest("one");
#if defined(FIND_IN_A_TEMPORARY)
  return *numbers.read().find({"one", "1"});
#elif defined(FIND_OF_A_RANGE_IN_A_TEMPORARY)
  return *numbers.snapshot().find(newest);
#elif defined(FIND_EXACT_IN_A_TEMPORARY)
  return *numbers.snapshot().find_exact("one");
#elif defined(AT_IN_A_TEMPORARY)
  return numbers.read().at("one");
#elif defined(AT_OF_A_RANGE_IN_A_TEMPORARY)
  return numbers.read().at(newest);
#elif defined(BEGIN_OF_A_TEMPORARY)
  return numbers.snapshot().begin()->value();
#elif defined(END_OF_A_TEMPORARY)
  return numbers.read().end()[-1].value();
#elif defined(VALUE_CHANGED_THROUGH_VIEW)
  *view.find("one") = 2;
#elif defined(VERSION_AS_AN_ARGUMENT)
  return *factories.read().create("one", "1.0");
#endif
  return *view.find("one") + view.at(newest) + *factories.read().create("one");
}
