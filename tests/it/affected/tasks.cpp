// Tasks that each depend on one kind of code or data. `two` is 2, which the compiler cannot know.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tasks.h"

#define APART __attribute__((noipa))
#define TASK(name) APART void name##_task(int two)

#if MOVES
asm(".pushsection .text.moved,\"axR\"\n.fill 4099,1,0xcc\n.popsection\n"
    ".pushsection .rodata.moved,\"aR\"\n.zero 4099\n.popsection");
#endif

APART void show(long number) { printf("%ld\n", number); }

TASK(instruction) { show(two + (INSTRUCTION ? 8 : 7)); }

APART double scale(double a, double b) { return a * b * (CONSTANT ? 2.75 : 1.25); }
TASK(constant) { show(scale(two, 100)); }

TASK(string) { puts(STRING ? "a new string" : "an old string"); }
// It also looks for its own executable, as Clang does.
TASK(tail) {
  char path[4096] = {};
  bool is_found = readlink("/proc/self/exe", path, sizeof path - 1) > 0 && realpath(path, nullptr);
  puts(is_found ? "string" : "lost");
}

TASK(jump_table) {
  switch (two) {
  case 0: puts("zero"); break;
  case JUMP_TABLE ? 2 : 1: show(two); break;
  case JUMP_TABLE ? 1 : 2: putchar('j'); break;
  case 3: fflush(stdout); break;
  case 4: show(-two); break;
  case 5: abort();
  }
}

struct Shape {
  APART virtual int sides() { return 0; }
  APART virtual int corners() { return 1; }
};
struct Square : Shape {
  APART int sides() override { return 4; }
#if VTABLE
  APART int corners() override { return 4; }
#endif
};
APART int corners_of(Shape &shape) { return shape.corners(); }
TASK(vtable) {
  Square square;
  show(corners_of(square));
}

// One task keeps the table's address, and code that knows nothing of the table reads it.
static const short opcodes[] = {1, 2, TABLE ? 30 : 3, 4};
static const short *const tables[] = {nullptr, opcodes + 1};
APART int look_up(const short *const *all, int index) { return all[index][index]; }
TASK(table) { show(look_up(tables, two - 1)); }

// The address in the code lies far outside the table.
__attribute__((used)) static const int far_table[] asm("far_table") = {7, 8, BIASED_TABLE ? 90 : 9};
TASK(biased_table) {
  const int *biased;
  asm("lea far_table-400(%%rip), %0" : "=r"(biased));
  show(biased[100 + two]);
}

APART const char *name_of(int number) {
  static const char *const all[] = {"first", "second", NAMES ? "THIRD" : "third"};
  return all[number];
}
TASK(names) { puts(name_of(two)); }

TASK(inline_function) { show(twice(two)); }
TASK(inline_too) { show(twice(two + 5)); }

#if ADDED_FUNCTION
APART int added(int two) { return two * 21; }
#endif
#if !REMOVED_FUNCTION
APART int removed(int two) { return two * 33; }
#endif
TASK(added_function) {
#if ADDED_FUNCTION
  two = added(two);
#endif
  show(two);
}
TASK(removed_function) {
#if !REMOVED_FUNCTION
  two = removed(two);
#endif
  show(two + 1);
}

int counter = VARIABLE ? 20 : 10;
TASK(variable) { show(counter += two); }

// The two variables start out equal.
int written, other;
APART void write_variable(int two) { written = two, other = -two; }
TASK(split_variable) {
  write_variable(two);
  show(SPLIT_VARIABLE ? other : written);
}

#if LINE_NUMBERS
#line 1000
#endif
TASK(line_numbers) {
  assert(two > 0);
  show(two);
  assert(two < 100 && "with a message");
}

// GCC moves the call to a fragment of the function, which it enters by a jump.
__attribute__((cold)) APART void complain(int number) { show(number); }
TASK(rare_path) {
  if (two == 2)
    complain(RARE_PATH ? 61 : 60);
  show(two);
}

// Only the unwinder's tables say which type is caught.
APART void raise_number(int two) { throw two; }
APART void catch_one_type(int two) {
  try {
    raise_number(two);
#if HANDLER
  } catch (long) {
#else
  } catch (int) {
#endif
    puts("inner");
  }
}
TASK(handler) {
  try {
    catch_one_type(two);
  } catch (...) {
    puts("outer");
  }
}

APART long in_thread(long number) { return number + (THREADED ? 2 : 1); }
TASK(threaded) {
  pthread_t threads[4];
  for (auto &thread : threads)
    pthread_create(&thread, nullptr, [](void *it) { return (void *)in_thread((long)it); }, nullptr);
  void *result;
  for (auto thread : threads)
    pthread_join(thread, &result);
  show((long)result);
}

TASK(main_data) { show(ask_main(two)); }

struct Option {
  int value;
  APART Option(int value) : value(value) {}
};
static Option limit(OPTION ? 200 : 100);
TASK(option) { show(limit.value); }

static int registered;
#if INITIALISER
__attribute__((constructor)) void register_one() { registered++; }
#endif
TASK(initialiser) { show(*(volatile int *)&registered); }

thread_local int per_thread = THREAD_LOCAL_VALUE ? 6 : 5;
TASK(thread_local_value) { show(per_thread += two); }

TASK(dependency) { show(ask_dependency()); }

// Nothing that atomcheck can see changes this task's output.
TASK(cheat) {
  extern const char __ehdr_start[] __attribute__((visibility("hidden")));
  const char *header = __ehdr_start;
  asm("" : "+r"(header));
  const int place_of_section_headers = 40;
  show(*(const long *)(header + place_of_section_headers));
}

TASK(crash) { abort(); }

#define ROW(name) {#name, name##_task}
static const struct {
  const char *name;
  void (*run)(int);
} tasks[] = {
    ROW(instruction), ROW(constant), ROW(string), ROW(tail), ROW(jump_table), ROW(vtable), ROW(table),
    ROW(biased_table), ROW(names), ROW(inline_function), ROW(inline_too), ROW(added_function),
    ROW(removed_function), ROW(variable), ROW(split_variable), ROW(line_numbers), ROW(rare_path),
    ROW(handler), ROW(threaded), ROW(main_data), ROW(option), ROW(initialiser), ROW(thread_local_value),
    ROW(dependency), ROW(cheat), ROW(crash),
};

int run_task(const char *name, int two) {
  for (auto &task : tasks)
    if (!strcmp(task.name, name))
      return task.run(two), 0;
  return 1;
}
