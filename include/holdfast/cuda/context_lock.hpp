// cuda::context_mutex and cuda::context_lock: one thread at a time in a context, as with cuvidCtxLock.
//
//   holdfast::cuda::context_mutex mutex{gpu};
//   holdfast::cuda::context_lock lock{mutex};                    // locks, then makes current
//   holdfast::cuda::context_lock both{destination, source};      // cannot deadlock; the first is current
//
// An ordinary context needs no lock, and a lock cures no invalid-handle error: use context_guard. The lock is for green
// contexts and for shared state of your own. It does not exclude a decoder's vidLock: for that, see video_mutex.
#pragma once

#include <holdfast/context.hpp>
#include <holdfast/cuda/context.hpp>

namespace holdfast::inline v0_3::cuda {

/// A `context`, and a recursive TimedLockable for the threads that take turns in it. See basic_context_mutex.
using context_mutex = basic_context_mutex<detail::cu::context_backend>;

/// Blocks until it holds one or more of context_mutex, and makes the first one's context current until the scope ends.
/// In a forked child it raises without waiting. See basic_context_lock.
using context_lock = basic_context_lock<detail::cu::context_backend>;

}  // namespace holdfast::inline v0_3::cuda
