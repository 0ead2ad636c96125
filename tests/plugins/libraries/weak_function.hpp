// A function that a plugin and the library beside it both define and export.
#pragma once

#if defined(__ELF__)
__attribute__((visibility("default"), used, noinline))
#endif
inline int
hundred() {
  return 100;
}
