// All versions of one name in one namespace.
#pragma once

#include <cstdint>
#include <holdfast/detail/registry/name_key.hpp>
#include <holdfast/detail/registry/record.hpp>
#include <holdfast/detail/registry/version_tree.hpp>
#include <string_view>

namespace holdfast::detail {

// A value: copies share the records. It repeats the name's digest and the preferred value, so that the usual lookup
// does not wait for a record to come from memory.
class version_set {
 public:
  // Empty.
  explicit version_set(const name_digest& digest) noexcept : digest_(digest) {}

  // What a lookup without a version gets. Null if the version set is empty.
  [[nodiscard]] const record* preferred() const noexcept { return preferred_.get(); }
  [[nodiscard]] const void* preferred_value() const noexcept { return preferred_value_; }
  [[nodiscard]] std::uint32_t hash() const noexcept { return digest_.hash; }

  // This and the next two are for a version set that is not empty.
  [[nodiscard]] HOLDFAST_DETAIL_FAST_PATH bool is_named(const name_key& key) const noexcept {
    if (!digest_.matches(key.digest)) return false;
    return key.digest.size != 0 || (preferred_->key.name == key.name && preferred_->key.ns == key.ns);
  }

  [[nodiscard]] const record* find(std::string_view version) const noexcept {
    if (all_.get() != nullptr) return all_->find(version);
    return preferred_->key.version == version ? preferred() : nullptr;
  }

  // The preferred one among the records that `accept` accepts.
  template <class Accept>
  const record* best_if(Accept accept) const {
    if (all_.get() != nullptr) return all_->best_if(accept);
    return accept(*preferred()) ? preferred() : nullptr;
  }

  // `replacement` takes the place of `version`; either may be absent.
  void set(std::string_view version, const record_ref& replacement) {
    if (all_.get() == nullptr && (preferred() == nullptr || preferred_->key.version == version)) {
      preferred_ = replacement;
    } else {
      if (all_.get() == nullptr) all_ = version_tree::with({}, preferred_->key.version, preferred_);
      all_ = version_tree::with(all_, version, replacement);
      preferred_ = all_->best();
      if (all_->has_one_version()) all_ = {};
    }
    preferred_value_ = preferred() != nullptr ? preferred_->value.get() : nullptr;
  }

 private:
  name_digest digest_;
  const void* preferred_value_ = nullptr;
  record_ref preferred_;
  version_tree::ref all_;  // Null unless there are several versions.
};

}  // namespace holdfast::detail
