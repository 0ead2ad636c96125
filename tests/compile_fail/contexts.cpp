#include <holdfast/cuda.hpp>
#include <memory>
#include <utility>

namespace cuda = holdfast::cuda;

void misuse([[maybe_unused]] const cuda::context& context, [[maybe_unused]] cuda::context_mutex& mutex) {
#if defined(UNNAMED_GUARD)
  cuda::context_guard{context};
#elif defined(UNNAMED_DEVICE_GUARD)
  cuda::device_guard(0);
#elif defined(UNNAMED_LOCK)
  cuda::context_lock{mutex};
#elif defined(TESTED_TEMPORARY_GUARD)
  if (cuda::context_guard{context}) return;
#elif defined(TESTED_TEMPORARY_LOCK)
  if (!cuda::context_lock{mutex}) return;
#elif defined(MOVED_LOCK)
  cuda::context_lock lock{mutex};
  const cuda::context_lock moved{std::move(lock)};
#elif defined(SEVENTEEN_MUTEXES)
  auto& m = mutex;
  const cuda::context_lock lock{m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m};
#elif defined(MOVE_ONLY_HANDLE)
  const cuda::owned<std::unique_ptr<int>> handle;
#elif defined(MOVED_GUARD)
  cuda::context_guard guard{context};
  const cuda::context_guard moved{std::move(guard)};
#elif defined(ORDINAL_FOR_A_CONTEXT)
  const cuda::context_guard guard{0};
#elif defined(DELETER_OF_ANOTHER_HANDLE)
  const holdfast::cuda::owned<CUstream> stream{context, nullptr, [](CUdeviceptr) {}};
#elif defined(INCOMPLETE_BACKEND)
  struct cannot_leave {
    using context_type = int;
    using saved_type = int;
    static int enter(holdfast::status&, int next) { return next; }
  };
  const holdfast::basic_context_guard<cannot_leave> guard{1};
#elif defined(DELETER_WITH_AN_UNREAD_NUMBER)
  struct plain {
    using context_type = int;
    using saved_type = int;
    static int enter(holdfast::status&, int next) { return next; }
    static void leave(int) noexcept {}
  };
  const holdfast::basic_owned<plain, int> handle{1, 1, [](int) { return 400; }};
#else
  const holdfast::cuda::owned<CUstream> stream{context, nullptr, [](CUstream) {}};
  const cuda::context_guard guard{context};
  const cuda::device_guard device{0};
  auto& m = mutex;
  holdfast::status outcome;
  const cuda::context_lock lock{m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m};
  if (const cuda::context_lock other{outcome, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m}) return;
#endif
}
