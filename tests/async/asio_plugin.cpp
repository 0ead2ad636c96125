// A library that waits for a key on its caller's io_context, and is then unloaded.
// clang-format off
#include <holdfast/asio.hpp>
#include <asio/io_context.hpp>
// clang-format on

#include <support/module_export.hpp>

extern "C" SUPPORT_EXPORT void wait_for_key(holdfast::async_keyed_mutex<int>& pool, asio::io_context& io,
                                            bool& got_it) {
  holdfast::asio_lock(
      pool.lock(1), std::chrono::hours{1},
      asio::bind_executor(io, [&got_it](asio::error_code error, auto guard) { got_it = !error && guard; }));
}
