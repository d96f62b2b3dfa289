// A stand-in that the engine takes for a real llc. Its first argument says what it does.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef BUILD
#define BUILD 1
#endif

const char *signature = "llvm system compiler\n";
int library_build(void);

static int in_data = 1;
static __thread int in_thread_storage;
static int *in_heap;
static int setting;
static pid_t initialised_by;

static void *idle(void *unused) {
  pause();
  return unused;
}

__attribute__((constructor)) static void before_main(void) {
  in_heap = calloc(1, 1 << 20); // Large enough for malloc to map it, given the choice.
  initialised_by = gettid();
  FILE *file = getenv("SETTING") ? fopen(getenv("SETTING"), "r") : NULL;
  if (file) setting = fgetc(file), fclose(file);
#ifdef THREAD_BEFORE_MAIN
  pthread_create(&(pthread_t){0}, NULL, idle, NULL);
#endif
#ifdef FILE_BEFORE_MAIN
  open("/proc/version", O_RDONLY);
#endif
#ifdef OUTPUT_BEFORE_MAIN
  dprintf(2, "starting\n");
#endif
#ifdef SHARED_MEMORY_BEFORE_MAIN
  in_heap = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
#endif
}

#ifdef SANITIZED
void __sanitizer_set_report_path(void) {}
#endif

static void at_exit(void) { puts("exit handler"); }

// Prints all that a process inherits, then changes it.
static void observe(int argc, char **argv, char **env) {
  for (int i = 0; i < argc; i++) printf("argument %s\n", argv[i]);
  for (; *env; env++) printf("variable %s\n", *env);
  for (int fd = 0; fd < 64; fd++)
    if (fcntl(fd, F_GETFD) != -1) printf("descriptor %d\n", fd);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler != SIG_DFL) printf("signal %d\n", number);
  }
  char *fresh = malloc(8 << 20);
  printf("directory %s\n", getcwd(NULL, 0));
  printf("leader %d\n", getpgrp() == getpid());
  printf("memory %d %d %d %d\n", in_data++, in_thread_storage++, ++*in_heap, fresh[4 << 20]++);
  fflush(stdout);
  system("env");
  setenv("LEFT_BEHIND", "1", 1);
  open("/dev/null", O_RDONLY);
  signal(SIGUSR1, SIG_IGN);
  chdir("/");
  atexit(at_exit);
}

static void *address_of(const char *place, void *on_stack) {
  if (!strcmp(place, "stack")) return on_stack;
  if (!strcmp(place, "mapping")) return mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int mib = atoi(place); mib > 0; mib--)
    for (int i = 0; i < 16; i++) malloc(64 << 10);
  return malloc(64 << 10);
}

int main(int argc, char **argv, char **env) {
  const char *what = argc > 1 ? argv[1] : "";
  if (!strcmp(what, "--version")) printf("LLVM version 22.0.%d\n", gettid());
  if (!strcmp(what, "-build")) printf("%d %d\n", BUILD, library_build());
  if (!strcmp(what, "-parent")) free(in_heap), printf("%d\n", getppid());
  if (!strcmp(what, "-setting")) putchar(setting);
  if (!strcmp(what, "-exit")) return atoi(argv[2]);
  if (!strcmp(what, "-address")) dprintf(2, "%p\n", address_of(argv[2], &what));
  if (!strcmp(what, "-observe")) observe(argc, argv, env);
  if (!strcmp(what, "-shell")) return WEXITSTATUS(system(getenv("SCRIPT")));
  if (!strcmp(what, "-lines")) { // Cites the line of each `ret`, as a warning would.
    char line[99];
    for (int number = 1; fgets(line, sizeof line, stdin); number++)
      if (strstr(line, "ret")) printf("<stdin>:%d:", number);
  }
  if (!strcmp(what, "-thread")) pthread_create(&(pthread_t){0}, NULL, idle, NULL);
  if (!strcmp(what, "-abort")) {
    dprintf(2, initialised_by == gettid() ? "plain\n" : "warm\n");
    abort();
  }
  while (!strcmp(what, "-spin")) pause();
  while (!strcmp(what, "-flood")) puts("flood");
  while (!strcmp(what, "-grow")) memset(malloc(1 << 20), 1, 1 << 20), usleep(500);
  return 0;
}
