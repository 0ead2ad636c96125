// The library's version. CMake, Meson and the Conan recipe read it from here.
#pragma once

/// The first number of the version: `x` in `x.y.z`.
#define HOLDFAST_VERSION_MAJOR 0
/// The second number of the version: `y` in `x.y.z`.
#define HOLDFAST_VERSION_MINOR 3
/// The third number of the version: `z` in `x.y.z`.
#define HOLDFAST_VERSION_PATCH 0
