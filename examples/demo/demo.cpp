// holdfast's three parts in one small video pipeline. Decoder threads
//   1. create codecs from a registry, while another thread swaps the codec for a different version,
//   2. work in one shared CUDA context, all at the same time, and
//   3. copy frames between shared buffers, in both directions, under a pool of locks.
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <holdfast/cuda.hpp>
#include <holdfast/registry.hpp>
#include <holdfast/striped_mutex.hpp>
#include <memory>
#include <thread>
#include <vector>

#include "gpu.hpp"

namespace {

namespace cuda = holdfast::cuda;

constexpr int decoders = 4;
constexpr int frames_per_decoder = 250;
constexpr std::size_t frame_size = std::size_t{160} * 120;

using picture = std::vector<unsigned char>;

std::uint32_t checksum_of(const picture& pixels) {
  std::uint32_t sum = 0;
  for (const unsigned char pixel : pixels) sum = sum * 31 + pixel;
  return sum;
}

// A stand-in for a real codec: it makes up a picture for each frame number.
struct codec {
  int version;

  [[nodiscard]] picture decode(int number) const {
    picture pixels(frame_size);
    auto noise = static_cast<std::uint32_t>(2 * number + version);
    for (unsigned char& pixel : pixels) pixel = static_cast<unsigned char>((noise = noise * 69069 + 1) >> 24U);
    return pixels;
  }
};

// Pixels on the device, and what their checksum should be. Only a lock keeps the two in step.
struct frame_buffer {
  holdfast::cuda::owned<CUdeviceptr> pixels;
  std::uint32_t checksum = 0;
};

constinit holdfast::registry<holdfast::factory<codec>> codecs;
constinit holdfast::striped_mutex<> locks;  // Locks any object, by its address.

void install_codec(int version) {
  codecs.replace("h264", [version] { return std::make_unique<codec>(codec{version}); });
}

void write_frame(frame_buffer& target, const picture& pixels) {
  const std::uint32_t checksum = checksum_of(pixels);
  const auto guard = locks.lock(&target);
  gpu::check(driver::upload(target.pixels.get(), pixels.data(), frame_size), "uploading a frame");
  target.checksum = checksum;
}

// Gives whether the copy arrived intact.
bool copy_frame(const frame_buffer& source, frame_buffer& target) {
  const auto guard = locks.lock(&source, &target);  // Another thread may name them the other way round: no deadlock.
  gpu::check(driver::copy(target.pixels.get(), source.pixels.get(), frame_size), "copying a frame");
  target.checksum = source.checksum;
  picture arrived(frame_size);
  gpu::check(driver::download(arrived.data(), target.pixels.get(), frame_size), "reading a frame back");
  return checksum_of(arrived) == target.checksum;
}

}  // namespace

int main(int argc, char** argv) {
  std::printf("holdfast demo, on %s\n\n", gpu::choose_driver(argc, argv).c_str());
  const auto context = cuda::context::primary(0);
  frame_buffer left{gpu::allocate(context, frame_size)};
  frame_buffer right{gpu::allocate(context, frame_size)};
  install_codec(1);

  std::atomic<int> made_by_version[2] = {};
  std::atomic<int> in_context{0};
  std::atomic<int> intact{0};
  std::atomic<int> running{decoders};
  const auto decode_stream = [&](int id) {
    frame_buffer& source = id % 2 == 0 ? left : right;
    frame_buffer& target = id % 2 == 0 ? right : left;
    for (int frame = 0; frame < frames_per_decoder; ++frame) {
      const auto h264 = codecs.create("h264");  // Never waits for a swap, and outlives one.
      ++made_by_version[h264->version - 1];

      const cuda::context_guard guard{context};  // Current on this thread, without shutting out the others.
      if (context == cuda::current_context()) ++in_context;

      write_frame(source, h264->decode(id * frames_per_decoder + frame));
      if (copy_frame(source, target)) ++intact;
    }
    --running;
  };
  std::vector<std::thread> threads(decoders);
  for (int id = 0; auto& thread : threads) thread = std::thread{decode_stream, id++};

  int swaps = 0;
  for (; running > 0; std::this_thread::sleep_for(std::chrono::milliseconds{1})) install_codec(1 + ++swaps % 2);
  for (std::thread& thread : threads) thread.join();

  constexpr int frames = decoders * frames_per_decoder;
  std::printf("  Registry  %d threads created %d codecs of version 1 and %d of version 2, during %d swaps.\n", decoders,
              made_by_version[0].load(), made_by_version[1].load(), swaps);
  std::printf("  Contexts  The shared context was current for %d of %d frames, with no lock around it.\n",
              in_context.load(), frames);
  std::printf("  Locks     %d of %d copies between two buffers, in both directions, had the right checksum.\n\n",
              intact.load(), frames);
  const bool is_right = in_context == frames && intact == frames;
  std::puts(is_right ? "All results are correct." : "SOME RESULTS ARE WRONG.");
  return is_right ? 0 : 1;
}
