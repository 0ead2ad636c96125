// An answer that crashes, in another function and on another line for each VERSION. debugging.sh reads the comments.
namespace {

int* volatile nowhere = nullptr;

#if VERSION == 1
int crash_in_version_1() {
  return *nowhere;  // Version 1 crashes here.
}
#else
int crash_in_version_2() {
  return *nowhere + 1;  // Version 2 crashes here.
}
#endif

}  // namespace

#if VERSION == 1
extern "C" int probe_answer() { return crash_in_version_1(); }
#else
extern "C" int probe_answer() { return crash_in_version_2(); }
#endif
