// What a loader keeps between calls, apart from the type of its registry.
#pragma once

#include <cstdint>
#include <holdfast/detail/plugins/library_opener.hpp>
#include <holdfast/detail/plugins/library_table.hpp>
#include <holdfast/detail/plugins/plugin_list.hpp>
#include <holdfast/detail/plugins/plugin_terms.hpp>
#include <holdfast/detail/plugins/registration_call.hpp>
#include <holdfast/origin.hpp>
#include <mutex>
#include <utility>

namespace holdfast::inline v0_3::detail {

class loader_state {
 public:
  loader_state(const loader_state&) = delete;
  loader_state& operator=(const loader_state&) = delete;

  // It must not be called from inside the registry's update.
  [[nodiscard]] virtual plugin_list::state_ptr registry() const = 0;

  std::uint64_t next_ticket() noexcept {
    const std::lock_guard lock{table};
    return ++tickets_;
  }

  void set_flag(const use_ptr& code, bool library::* fact) noexcept {
    const std::lock_guard lock{table};
    if (code != nullptr) (*code).*fact = true;
  }

  // Says whether the registration succeeded, and then `load` has its plugin.
  bool run(registration_call& registration, const use_ptr& code, pending_plugin& load) {
    load.outcome = registration.run();
    set_flag(code, &library::is_started);  // From here on a listener may reload it.
    if (!load.outcome.ok()) return false;
    const auto made = new_shared<plugin>();
    made->code = code;
    const origin from{os::path_text(code->path.spelled)};
    for (offered_entry& each : registration.entries()) made->entries.push_back({make_record(std::move(each), from)});
    load.next = made;
    return true;
  }

  const plugin_terms terms;
  library_table& table = library_table::of_this_module();
  const std::uint64_t number = table.add_loader();
  library_opener opener{table, number, terms.options};
  plugin_list plugins{table};

 protected:
  explicit loader_state(plugin_terms its_terms) noexcept : terms(std::move(its_terms)) {}
  ~loader_state() { table.remove_loader(number); }

  [[nodiscard]] virtual record_ref make_record(offered_entry entry, const origin& from) const = 0;

 private:
  std::uint64_t tickets_ = 0;
};

}  // namespace holdfast::inline v0_3::detail
