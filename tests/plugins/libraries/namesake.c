/* A function that several plugins each have their own of. */
int NAME(void) { return VALUE; }
