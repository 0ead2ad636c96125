// What a shared library that uses a registry hands back before it is unloaded.
#pragma once

#include <holdfast/registry.hpp>
#include <memory>

namespace registry_tests {

using int_factory = holdfast::factory<int>;

struct module_reads {
  const holdfast::registry<int_factory>* registry = nullptr;
  holdfast::registry_snapshot<int_factory> snapshot;
  std::shared_ptr<const int_factory> found;
  holdfast::instance<int> made;
  int enumerated = 0;
};

struct registry_user {
  virtual ~registry_user() = default;
  virtual void use(const holdfast::registry<int_factory>& lent) = 0;
};

}  // namespace registry_tests
