// CUDA contexts for programs with many threads. It needs no toolkit to build: the driver is opened on first use.
//
//   const auto gpu = holdfast::cuda::context::primary(0);
//   // On each decoder thread:
//   holdfast::cuda::context_guard guard{gpu};          // current here; other threads run in parallel
//
// Share one context, give each thread a stream, and use the guard. context_lock, which admits one thread at a time,
// is for green contexts and shared state of your own; video_mutex is for decoders that ask for a lock. Keep
// streams and buffers in an `owned`, which destroys them in their own context on any thread.
//
// A driver failure raises a holdfast::error whose code's value is the CUresult, in the category named "cuda". A
// missing library, and use in a forked child, raise errc::driver_unavailable. Once the driver has shut down, calls give
// an empty result and raise nothing. Calls that take a status first report all of these there, shutdown too. A
// failure in a destructor prints one line on stderr.
#pragma once

#include <holdfast/cuda/context.hpp>
#include <holdfast/cuda/context_guard.hpp>
#include <holdfast/cuda/context_lock.hpp>
#include <holdfast/cuda/context_of.hpp>
#include <holdfast/cuda/driver.hpp>
#include <holdfast/cuda/handles.hpp>
#include <holdfast/cuda/owned.hpp>
#include <holdfast/cuda/video_mutex.hpp>
