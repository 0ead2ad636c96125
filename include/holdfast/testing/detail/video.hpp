// The simulated nvcuvid: only its context lock. Documented: that is a critical section plus a push and a pop.
#pragma once

#include <holdfast/testing/detail/abi.hpp>
#include <mutex>

extern "C" int HOLDFAST_DETAIL_CUDA_CALL cuCtxPushCurrent_v2(CUcontext);
extern "C" int HOLDFAST_DETAIL_CUDA_CALL cuCtxPopCurrent_v2(CUcontext*);

struct _CUcontextlock_st {  // NOLINT(bugprone-reserved-identifier): NVIDIA's name
  CUcontext context = nullptr;
  std::recursive_mutex mutex;  // Assumed: it is recursive.
};

namespace holdfast::inline v0_3::detail::simulated_cuda {

// NOLINTBEGIN(misc-definitions-in-headers): exported functions cannot be inline.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuvidCtxLockCreate(CUvideoctxlock* lock, CUcontext context) {
  // Assumed: a context that cannot be pushed is refused here.
  if (const int result = cuCtxPushCurrent_v2(context)) return result;
  cuCtxPopCurrent_v2(nullptr);
  *lock = new _CUcontextlock_st;
  (*lock)->context = context;
  return success;
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuvidCtxLockDestroy(CUvideoctxlock lock) {
  delete lock;
  return success;
}

// Assumed: a lock that fails holds nothing.
HOLDFAST_DETAIL_DRIVER_FUNCTION cuvidCtxLock(CUvideoctxlock lock, unsigned reserved) {
  if (reserved != 0) return invalid_value;
  lock->mutex.lock();
  const int result = cuCtxPushCurrent_v2(lock->context);
  if (result != success) lock->mutex.unlock();
  return result;
}

HOLDFAST_DETAIL_DRIVER_FUNCTION cuvidCtxUnlock(CUvideoctxlock lock, unsigned reserved) {
  if (reserved != 0) return invalid_value;
  const int result = cuCtxPopCurrent_v2(nullptr);
  lock->mutex.unlock();
  return result;
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace holdfast::inline v0_3::detail::simulated_cuda
