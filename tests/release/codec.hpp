// What host.cpp and plugin.cpp agree on. All three files compile with the headers of every release.
#pragma once

#include <holdfast/factory.hpp>

struct codec {
  virtual ~codec() = default;
  [[nodiscard]] virtual int width() const = 0;
  // Has the plugin's own copy of holdfast raise errc::not_found.
  virtual void jam() const = 0;
};
using codec_factory = holdfast::factory<codec, int>;

// The host data.
struct counts {
  int live_codecs = 0;
};
