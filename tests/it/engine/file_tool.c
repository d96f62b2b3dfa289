// A downstream project's own tool. Its arguments are a list of things to do, mostly to files.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Makes the engine take it for a tool that is built on LLVM.
const char *signature = "LLVM ERROR: ";

static void report(int result) { printf("%d\n", result < 0 ? errno : 0); }

static int read_into(char text[static 256], const char *path) {
  int file = open(path, O_RDONLY), length = file < 0 ? -1 : read(file, text, 255);
  text[length < 0 ? 0 : length] = 0;
  report(length);
  return length;
}

static void *show(void *path) {
  char text[256];
  int length = read_into(text, path);
  puts(text);
  return length < 0 ? NULL : path;
}

static void put(const char *path, int flags, const char *text) {
  int file = open(path, O_WRONLY | O_CREAT | flags, 0666);
  report(file < 0 ? file : write(file, text, strlen(text)));
}

// As LLVM does: through a temporary file with a random name.
static void replace(const char *path, const char *text) {
  char temporary[4096];
  unsigned name;
  syscall(SYS_getrandom, &name, sizeof name, 0);
  sprintf(temporary, "%s-%08x", path, name);
  put(temporary, O_EXCL, text);
  report(rename(temporary, path));
  unlink(temporary);
}

static void list(const char *path) {
  struct dirent **entries;
  int count = scandir(path, &entries, NULL, alphasort);
  report(count);
  for (int i = 0; i < count; i++) printf("%s %d\n", entries[i]->d_name, entries[i]->d_type);
}

static void describe(int result, const struct stat *found) {
  report(result);
  if (!result) printf("%o %ld\n", found->st_mode, S_ISDIR(found->st_mode) ? 0 : found->st_size);
}

// As some containers do.
static void forbid_filters(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter});
}

// Leaves a process behind, which copies a file once that exists.
static void leave_daemon(const char *from, const char *to) {
  int has_left[2];
  char text[256];
  pipe(has_left);
  if (fork()) return close(has_left[1]), (void)read(has_left[0], text, 1);
  setsid();
  close(has_left[1]);
  for (int tries = 0; tries < 3000 && read_into(text, from) <= 0; tries++) poll(NULL, 0, 10);
  replace(to, text);
  _exit(0);
}

#define ON(name, operands) else if (!strcmp(*word, name) && (taken = 1 + operands))

int main(int argc, char **argv) {
  int taken;
  char text[256];
  struct stat found;
  pthread_t thread;
  for (char **word = argv + 1; *word; word += taken) {
    char *path = word[1];
    if (0) {}
    ON("read", 1) show(path);
    ON("read-in-thread", 1) pthread_create(&thread, NULL, show, path), pthread_join(thread, NULL);
    ON("search", 2) show(path) || show(word[2]);
    ON("include", 1) read_into(text, path), show(text);
    ON("open", 1) report(open(path, O_RDONLY));
    ON("stat", 1) describe(stat(path, &found), &found);
    ON("lstat", 1) describe(lstat(path, &found), &found);
    ON("resolve", 1) puts(basename(realpath(path, NULL) ?: ""));
    ON("list", 1) list(path);
    ON("write", 2) put(path, O_TRUNC, word[2]);
    ON("create", 2) put(path, O_EXCL, word[2]);
    ON("patch", 2) put(path, 0, word[2]);
    ON("append", 2) put(path, O_APPEND, word[2]);
    ON("replace", 2) replace(path, word[2]);
    ON("copy", 2) read_into(text, path), put(word[2], O_TRUNC, text);
    ON("rename", 2) report(rename(path, word[2]));
    ON("remove", 1) report(remove(path));
    ON("mkdir", 1) report(mkdir(path, 0777));
    ON("chmod", 1) report(chmod(path, 0700));
    ON("date-of", 1) stat(path, &found), printf("%ld\n", found.st_mtime);
    ON("day-of", 1) stat(path, &found), puts(ctime(&found.st_mtime));
    ON("echo", 1) puts(path);
    ON("measure", 1) printf("[%zu x i8] %s\n", strlen(path), path);
    ON("clock", 0) time(NULL);
    ON("random", 0) syscall(SYS_getrandom, text, 4, 0);
    ON("socket", 0) socket(AF_UNIX, SOCK_STREAM, 0);
    ON("spawn", 0) system("");
    ON("lock", 1) flock(open(path, O_RDONLY), LOCK_SH);
    ON("chdir", 1) chdir(path);
    ON("crash", 0) fflush(stdout), abort();
    ON("wait", 0) poll(NULL, 0, 100);
    ON("await-new", 1) {
      int file = strcmp(path, "-") ? open(path, O_RDONLY) : 0;
      while (pread(file, text, 1, 0) != 1 || *text != 'n') poll(NULL, 0, 1);
    }
    ON("daemon", 2) leave_daemon(path, word[2]);
    ON("forbid-filters", 0) forbid_filters(), execv(path, word + 1);
    else return 2;
  }
}
