// A library that only links the simulated video library, which links the other. holdfast asks for those by their bare
// names, and musl knows an open library by that name only once another has linked it.
extern "C" void cuvidCtxLock();

// A linker may leave out a library of which nothing is used.
void (*used_function)() = &cuvidCtxLock;
