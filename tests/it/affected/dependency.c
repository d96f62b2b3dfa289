// A stripped shared library of the small tool's.
int ask_dependency(void) { return DEPENDENCY ? 2 : 1; }
