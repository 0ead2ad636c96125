// HOLDFAST_DETAIL_LARGE(name) is the form of a POSIX call or type that has 64-bit sizes, offsets and inode numbers.
//
// On 32-bit glibc the plain forms fail with EOVERFLOW on ordinary file systems, unless the program defines
// _FILE_OFFSET_BITS, which a header cannot do for it.
#pragma once

#include <cstdlib>  // It defines __GLIBC__.

#if defined(__GLIBC__) && !defined(__LP64__)
#define HOLDFAST_DETAIL_LARGE(name) name##64
#else
#define HOLDFAST_DETAIL_LARGE(name) name
#endif
