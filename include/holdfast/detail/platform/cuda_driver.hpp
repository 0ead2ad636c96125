// What NVIDIA's libraries are called, and how their functions are.
#pragma once

#include <holdfast/detail/platform/dynamic_library.hpp>

#if defined(_WIN32)
#define HOLDFAST_DETAIL_CUDA_CALL __stdcall
#else
#define HOLDFAST_DETAIL_CUDA_CALL
#endif

namespace holdfast::inline v0_3::detail::os {

// One name, spelt for the loader and for messages.
struct library_name {
  const path_char* file;
  const char* text;
};

#if defined(_WIN32)
constexpr library_name cuda_library() noexcept { return {L"nvcuda.dll", "nvcuda.dll"}; }
constexpr library_name video_library() noexcept { return {L"nvcuvid.dll", "nvcuvid.dll"}; }
#else
constexpr library_name cuda_library() noexcept { return {"libcuda.so.1", "libcuda.so.1"}; }
constexpr library_name video_library() noexcept { return {"libnvcuvid.so.1", "libnvcuvid.so.1"}; }
#endif

#if defined(_WIN64) || defined(__LP64__)
using cuda_device_pointer = unsigned long long;
#else
using cuda_device_pointer = unsigned int;
#endif

}  // namespace holdfast::inline v0_3::detail::os
