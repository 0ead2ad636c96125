// holdfast in one small video pipeline, which checks each thing that it shows. Decoder threads
//   1. create the newest compatible codec from a registry, while releases are added and the main thread watches,
//   2. work in one shared CUDA context, all at the same time, and
//   3. copy frames between shared buffers, in both directions, under a pool of locks that a monitor watches.
// Then coroutines save clips to shared files, and hold their locks while they are suspended.
#include <coroutine>
#include <cstdint>
#include <exception>
#include <holdfast/async_keyed_mutex.hpp>
#include <holdfast/cuda.hpp>
#include <holdfast/guarded.hpp>
#include <holdfast/lock_monitor.hpp>
#include <holdfast/registry.hpp>
#include <holdfast/striped_mutex.hpp>
#include <iostream>
#include <map>
#include <memory>
#include <queue>
#include <string>
#include <thread>
#include <vector>

#include "gpu.hpp"

namespace {

namespace cuda = holdfast::cuda;

constexpr int decoders = 4;
constexpr int frames_per_decoder = 250;
constexpr int frames = decoders * frames_per_decoder;
constexpr int releases = 10;
constexpr int frames_per_release = frames_per_decoder / releases;
constexpr int clips = 100;
constexpr std::size_t frame_size = std::size_t{160} * 120;

bool is_all_correct = true;

void expect(const char* part, int found, int wanted, const char* what) {
  std::cout << "  " << part << found << " of " << wanted << ' ' << what << ".\n";
  if (found != wanted) is_all_correct = false;
}

// The registry: codecs by name and version.

using picture = std::vector<unsigned char>;

// A stand-in for a real codec: it makes up a picture for each frame number.
struct codec {
  int major_version;

  [[nodiscard]] picture decode(int number) const {
    picture pixels(frame_size);
    auto noise = static_cast<std::uint32_t>(number + major_version);
    for (unsigned char& pixel : pixels) pixel = static_cast<unsigned char>((noise = noise * 69069 + 1) >> 24U);
    return pixels;
  }
};

constinit holdfast::registry<holdfast::factory<codec>> codecs;

void release_codec(int major_version, int minor_version) {
  const std::string version = std::to_string(major_version) + "." + std::to_string(minor_version);
  codecs.add({"h264", version}, [major_version] { return std::make_unique<codec>(codec{major_version}); });
}

// Sleeps between changes until the last release is there, and gives how many were added since `seen`.
int watch_releases(auto seen) {
  const std::string last = "1." + std::to_string(releases);
  std::size_t added = 0;
  while (!seen.contains({"h264", last})) {
    const auto next = codecs.wait_for_change(seen);
    added += holdfast::changes(seen, next).added.size();
    seen = next;
  }
  return static_cast<int>(added);
}

// Locks by key: any object is locked by its address.

constinit holdfast::lock_monitor monitor;
constinit holdfast::striped_mutex<> locks{holdfast::pool_options{.name = "frames", .monitor = &monitor}};

// Pixels on the device, and what their checksum should be. Only a lock keeps the two in step.
struct frame_buffer {
  cuda::owned<CUdeviceptr> pixels;
  std::uint32_t checksum = 0;
};

std::uint32_t checksum_of(const picture& pixels) {
  std::uint32_t sum = 0;
  for (const unsigned char pixel : pixels) sum = sum * 31 + pixel;
  return sum;
}

void write_frame(frame_buffer& target, const picture& pixels) {
  const std::uint32_t checksum = checksum_of(pixels);
  const auto guard = locks.lock(&target);
  holdfast::cuda::check(driver::upload(target.pixels.get(), pixels.data(), frame_size), "cuMemcpyHtoD");
  target.checksum = checksum;
}

// Gives whether the copy arrived intact.
bool copy_frame(const frame_buffer& source, frame_buffer& target) {
  const auto guard = locks.lock(&source, &target);  // Another thread may name them the other way round: no deadlock.
  holdfast::cuda::check(driver::copy(target.pixels.get(), source.pixels.get(), frame_size), "cuMemcpyDtoD");
  target.checksum = source.checksum;
  picture arrived(frame_size);
  holdfast::cuda::check(driver::download(arrived.data(), target.pixels.get(), frame_size), "cuMemcpyDtoH");
  return checksum_of(arrived) == target.checksum;
}

// The decoders.

struct frame_counts {
  int decoded = 0;
  int compatible = 0;
  int in_context = 0;
  int intact = 0;
};

holdfast::guarded<frame_counts, locks> totals;  // It can be reached only under its lock.

void decode_stream(int id, const cuda::context& context, frame_buffer& source, frame_buffer& target) {
  const auto compatible = holdfast::newest("h264", ">=1.0 <2");
  for (int frame = 0; frame < frames_per_decoder; ++frame) {
    if (id == 0 && frame % frames_per_release == 0) release_codec(1, 1 + frame / frames_per_release);
    const auto h264 = codecs.create(compatible);  // Never waits for a writer.

    const cuda::context_guard guard{context};  // Current on this thread, without shutting out the others.
    write_frame(source, h264->decode(id * frames_per_decoder + frame));
    const bool is_intact = copy_frame(source, target);
    const bool is_in_context = context == cuda::current_context();

    auto [counts] = holdfast::locked(totals);
    ++counts.decoded;
    if (h264->major_version == 1) ++counts.compatible;
    if (is_in_context) ++counts.in_context;
    if (is_intact) ++counts.intact;
  }
}

void decode_on_threads() {
  const auto context = cuda::context::primary(0);
  frame_buffer buffers[] = {{gpu::allocate(context, frame_size)}, {gpu::allocate(context, frame_size)}};
  release_codec(1, 0);
  release_codec(2, 0);  // The newest, but outside the decoders' range.
  const auto at_the_start = codecs.snapshot();

  std::vector<std::thread> threads(decoders);
  for (int id = 0; auto& thread : threads) {
    thread = std::thread{[&, id] { decode_stream(id, context, buffers[id % 2], buffers[1 - id % 2]); }};
    ++id;
  }
  const int seen = watch_releases(at_the_start);
  for (std::thread& thread : threads) thread.join();

  int freed = 0;
  for (frame_buffer& buffer : buffers) {
    holdfast::status outcome;
    buffer.pixels.reset(outcome);  // Enters the buffer's context and leaves it again, as the destructor would.
    if (outcome.ok() && cuda::current_context() == nullptr) ++freed;
  }

  const frame_counts counts = totals.with([](const frame_counts& value) { return value; });
  const auto calls = static_cast<int>(monitor.report().pools.at(0).calls);
  expect("Ranges    ", counts.compatible, frames, "codecs were in the range >=1.0 <2, with 2.0 registered too");
  expect("Watching  ", seen, releases, "releases reached the thread that waited for changes");
  expect("Contexts  ", counts.in_context, frames, "frames had the shared context current, with no lock around it");
  expect("Owned     ", freed, 2, "device buffers were freed by a thread that had no context current");
  expect("Locks     ", counts.intact, frames, "copies between two buffers, in both directions, arrived intact");
  expect("Guarded   ", counts.decoded, frames, "frames were counted in one value that all decoders share");
  expect("Monitor   ", calls, 3 * frames + 1, "locking calls are in the report below");
}

// Locks for coroutines. The task type and the queue stand in for those of your event loop.

struct task {
  struct promise_type {
    task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

std::queue<std::coroutine_handle<>> waiting_for_disk;

struct disk_write : std::suspend_always {
  void await_suspend(std::coroutine_handle<> writer) const { waiting_for_disk.push(writer); }
};

holdfast::async_keyed_mutex<std::string> files;
std::map<std::string, int> clips_in_file;

// Without the lock, each clip would overwrite those that were saved while it was suspended.
task save_clip(std::string video, std::string index) {
  const auto guard = co_await files.lock(video, index);  // Waiting blocks no thread.
  const int in_video = clips_in_file[video];
  const int in_index = clips_in_file[index];
  co_await disk_write{};
  clips_in_file[video] = in_video + 1;
  clips_in_file[index] = in_index + 1;
}

void save_in_coroutines() {
  for (int clip = 0; clip < clips; ++clip) save_clip(clip % 2 == 0 ? "left.mp4" : "right.mp4", "index");
  for (; !waiting_for_disk.empty(); waiting_for_disk.pop()) waiting_for_disk.front().resume();
  expect("Async     ", clips_in_file["index"], clips, "clips are in the index, saved by coroutines on one thread");
}

}  // namespace

int main(int argc, char** argv) {
  std::cout << "holdfast demo, on " << gpu::choose_driver(argc, argv) << "\n\n";
  decode_on_threads();
  save_in_coroutines();
  std::cout << '\n' << monitor.report() << '\n';
  std::cout << (is_all_correct ? "All results are correct.\n" : "SOME RESULTS ARE WRONG.\n");
  return is_all_correct ? 0 : 1;
}
