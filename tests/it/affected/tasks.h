// Each word in capitals is an edit, which the tests define as 0 or 1.
int run_task(const char *name, int two);
int ask_main(int number);
extern "C" int ask_dependency();

inline int twice(int number) { return number * (INLINE_FUNCTION ? 3 : 2); }
