// Eight decoders share one context, and hand their frames to a consumer thread that has another context current. Each
// frame is a cuda::owned, so the consumer simply drops it, and it is freed in the decoders' context.
//
// A frame is handed over when its work ends, by a host function of its stream. That may make no CUDA call, so it must
// not free the frame or wait for anything. It only moves the frame into a queue.
//
// It runs with guards and then with the lock. Both decode correctly. Only the guards let the decoders' work overlap.
// The codec is run-length coding, which the driver can decode by itself: each run is one fill of device memory.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <holdfast/cuda.hpp>
#include <holdfast/testing/simulated_cuda_controls.hpp>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu.hpp"

namespace {

namespace cuda = holdfast::cuda;

constexpr unsigned streams = 8;
constexpr unsigned frames_per_stream = 40;
constexpr unsigned all_frames = streams * frames_per_stream;
constexpr std::size_t runs_per_frame = 8;
constexpr std::size_t run_length = 4096;
constexpr std::size_t frame_size = runs_per_frame * run_length;

unsigned char shade_of(unsigned stream, unsigned number, std::size_t run) {
  return static_cast<unsigned char>(31 * stream + 7 * number + run);
}

struct frame {
  unsigned stream;
  unsigned number;
  cuda::owned<CUdeviceptr> pixels;
};

// It is bounded, so that a slow consumer does not let device memory fill up. A decoder waits for room before it starts
// a frame, so that `push` never waits.
class frame_queue {
 public:
  void reserve() {
    std::unique_lock lock{mutex_};
    has_room_.wait(lock, [this] { return room_ > 0; });
    --room_;
  }

  void push(frame next) {
    const std::lock_guard lock{mutex_};
    frames_.push_back(std::move(next));
    has_frames_.notify_one();
  }

  frame pop() {
    std::unique_lock lock{mutex_};
    has_frames_.wait(lock, [this] { return !frames_.empty(); });
    frame first = std::move(frames_.front());
    frames_.pop_front();
    ++room_;
    has_room_.notify_one();
    return first;
  }

 private:
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_frames_;
  std::deque<frame> frames_;
  unsigned room_ = 2 * streams;
};

// Decoders share only the context. Neither they nor their frames need a destructor.
class decoder {
 public:
  decoder(const cuda::context& context, unsigned id) : id_(id), stream_(gpu::make_stream(context)) {}

  // Needs the context to be current. It waits for the frame before, and returns while this one is being decoded.
  void decode(unsigned number, frame_queue& queue) const {
    cuda::expect_current(stream_.get());
    cuda::check(driver::synchronize(stream_.get()), "cuStreamSynchronize");
    auto next =
        std::make_unique<delivery>(delivery{queue, {id_, number, gpu::allocate(stream_.context(), frame_size)}});
    for (std::size_t run = 0; run < runs_per_frame; ++run) {
      const CUdeviceptr start = next->decoded.pixels.get() + run * run_length;
      cuda::check(driver::fill_async(start, shade_of(id_, number, run), run_length, stream_.get()), "cuMemsetD8Async");
    }
    cuda::check(driver::launch_host_function(stream_.get(), &deliver, next.get()), "cuLaunchHostFunc");
    static_cast<void>(next.release());  // NOLINT(bugprone-unused-return-value): deliver() has it now
  }

 private:
  struct delivery {
    frame_queue& queue;
    frame decoded;
  };

  static void deliver(void* data) {
    const std::unique_ptr<delivery> ended{static_cast<delivery*>(data)};
    ended->queue.push(std::move(ended->decoded));
  }

  unsigned id_;
  cuda::owned<CUstream> stream_;
};

bool is_right(const frame& decoded) {
  std::vector<unsigned char> expected;
  for (std::size_t run = 0; run < runs_per_frame; ++run) {
    expected.insert(expected.end(), run_length, shade_of(decoded.stream, decoded.number, run));
  }
  std::vector<unsigned char> arrived(frame_size);
  const cuda::context_guard guard{decoded.pixels.context()};
  cuda::check(driver::download(arrived.data(), decoded.pixels.get(), frame_size), "cuMemcpyDtoH");
  return arrived == expected;
}

// A renderer would have a context of its own, as this has. The last frames outlive their decoders.
unsigned count_right_frames(frame_queue& queue) {
  const cuda::context_guard guard{cuda::context::create(0)};
  unsigned right = 0;
  for (unsigned count = 0; count < all_frames; ++count) right += is_right(queue.pop()) ? 1 : 0;
  return right;
}

struct report {
  int most_inside;
  unsigned right_frames;
};

// `enter` gives the guard or the lock under which a frame is decoded.
template <class Enter>
report decode_all(const char* label, const cuda::context& context, Enter enter) {
  frame_queue queue;
  std::atomic<int> inside{0};
  std::vector<int> most_seen(streams);
  const auto decode_one = [&](const decoder& own, unsigned id, unsigned number) {
    queue.reserve();
    const auto scope = enter();
    most_seen[id] = std::max(most_seen[id], ++inside);
    own.decode(number, queue);
    --inside;
  };
  const auto decode_stream = [&](unsigned id) {
    const decoder own{context, id};
    for (unsigned number = 0; number < frames_per_stream; ++number) decode_one(own, id, number);
  };

  const auto start = std::chrono::steady_clock::now();
  report result{};
  std::vector<std::thread> threads(streams + 1);
  for (unsigned id = 0; id < streams; ++id) threads[id] = std::thread{decode_stream, id};
  threads.back() = std::thread{[&] { result.right_frames = count_right_frames(queue); }};
  for (std::thread& thread : threads) thread.join();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;

  result.most_inside = *std::max_element(most_seen.begin(), most_seen.end());
  std::printf("  %-14s at most %d of %u decoders inside at once; %u of %u frames right; %.0f ms\n", label,
              result.most_inside, streams, result.right_frames, all_frames, took.count());
  return result;
}

bool has_leaked() {
  if (!holdfast::simulated_cuda::is_in_use()) {
    std::puts("  Leaks were not looked for: only the simulated driver can list them.");
    return false;
  }
  const auto leaks = holdfast::simulated_cuda::leaks();
  std::printf("  %u resources leaked\n%s", static_cast<unsigned>(leaks.size()), to_string(leaks).c_str());
  return !leaks.empty();
}

}  // namespace

int main(int argc, char** argv) {
  std::printf("Decoding with %s\n", gpu::choose_driver(argc, argv).c_str());
  const auto context = cuda::context::primary(0);
  cuda::context_mutex mutex{context};

  const report guarded = decode_all("context_guard:", context, [&] { return cuda::context_guard{context}; });
  const report locked = decode_all("context_lock:", context, [&] { return cuda::context_lock{mutex}; });

  const bool all_right = guarded.right_frames + locked.right_frames == 2 * all_frames;
  return !has_leaked() && all_right && locked.most_inside == 1 ? 0 : 1;
}
