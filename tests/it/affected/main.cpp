// The part of a small tool that no static library holds. Each argument names a task in `tasks.cpp`.
#include <stdio.h>

#include "tasks.h"

// atomcheck starts warm only what holds this.
extern const char llvm_signature[] __attribute__((used, retain)) = "LLVM ERROR: ";

int main(int count, char **arguments) {
  int status = 0;
  for (int index = 1; index < count; index++)
    status |= run_task(arguments[index], count);
  return status;
}

int ask_main(int number) {
  static const int numbers[] = {3, 1, MAIN_DATA ? 5 : 4, 1};
  return numbers[number];
}
