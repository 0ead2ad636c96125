// A library that has never heard of holdfast.
#if defined(_WIN32)
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

// The tests make other versions by changing the digit in the file.
static volatile char build[] = "@build@1";

EXPORTED int foreign_build() { return build[7] - '0'; }
EXPORTED void foreign_stop(int* stopped_build) { *stopped_build = foreign_build(); }
EXPORTED const int foreign_limit = 64;
