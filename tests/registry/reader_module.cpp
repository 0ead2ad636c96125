#include "reader_module.hpp"

extern "C" __attribute__((visibility("default"))) void read_registry(registry_tests::module_reads* reads) {
  for (const auto& entry : reads->registry->read()) reads->enumerated += *entry.value()();
  reads->snapshot = reads->registry->snapshot();
  for (const auto& entry : reads->snapshot) reads->enumerated += *entry.value()();
  reads->found = reads->registry->find(holdfast::newest("seven"));
  const auto next = reads->registry->wait_for_change(reads->snapshot, std::chrono::seconds{0});
  reads->enumerated +=
      static_cast<int>(holdfast::changes(reads->snapshot, next.value_or(reads->snapshot)).added.size());
  reads->made = reads->registry->create("seven");
}

// Leaves no entry of its own behind, but the newest layer and, in an overlay, two records that hide.
extern "C" __attribute__((visibility("default"))) void write_registry(holdfast::registry<int>* numbers) {
  numbers->remove("a");
  numbers->remove_all("b");
  numbers->subscribe(holdfast::latest_only, [](const auto&, const auto&) {}).reset();
  // Not by value: std::make_shared would define a unique symbol, and keep this library loaded.
  numbers->add_scoped("b", std::make_unique<int>(3)).reset();
}

extern "C" __attribute__((visibility("default"))) void lend_registry(registry_tests::registry_user* user) {
  const holdfast::registry<registry_tests::int_factory> own;
  user->use(own);
}
