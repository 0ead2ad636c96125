// For tests that depend on dlclose.
#pragma once

#include <gtest/gtest.h>

#include <holdfast/detail/platform/dynamic_library.hpp>

namespace support {
using holdfast::detail::os::can_unload_libraries;
}  // namespace support

#define SKIP_WITHOUT_UNLOADING() \
  if (!support::can_unload_libraries) GTEST_SKIP() << "musl never unloads a library"
