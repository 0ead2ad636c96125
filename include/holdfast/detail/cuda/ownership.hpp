// What keeps a context alive. The copies of a cuda::context share one.
#pragma once

#include <holdfast/detail/common/counted.hpp>
#include <holdfast/detail/cuda/driver.hpp>

namespace holdfast::inline v0_3::detail::cu {

// Made before the driver is asked, so that running out of memory leaks no context. It owns nothing at first.
class ownership : public counted<ownership> {
 public:
  explicit ownership(const driver& source) noexcept : source_(source) {}

  // One of these at most, before it is shared.
  void claim_created(CUcontext context) const noexcept { created_ = context; }
  void claim_primary(CUdevice device) const noexcept { retained_ = device; }

  [[nodiscard]] bool is_created() const noexcept { return created_ != nullptr; }

  // Results are dropped: nothing can be done about them, and after shutdown the driver has freed everything.
  HOLDFAST_DETAIL_SLOW_PATH static void destroy(const ownership* ended) noexcept {
    if (!ended->source_.is_forked()) {
      if (ended->created_ != nullptr) ended->source_.api.destroy(ended->created_);
      if (ended->retained_ >= 0) ended->source_.api.release_primary(ended->retained_);
    }
    delete ended;
  }

 private:
  const driver& source_;
  mutable CUcontext created_ = nullptr;
  mutable CUdevice retained_ = -1;
};

using ownership_ref = counted_ref<ownership>;

}  // namespace holdfast::inline v0_3::detail::cu
