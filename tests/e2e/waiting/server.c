// Does what each line of its input names, and then prints the line.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../accuracy/cpu_clock.h"

#ifdef RESUMES
#include <wavelens/wavelens.h>
#endif

static inline __attribute__((always_inline)) void work(void) {
  for (const int64_t end = cpu_ns() + 300000000; cpu_ns() < end;) spin(200000);
}

#define WORKER(name)              \
  KEPT static void name(void) {   \
    work();                       \
    __asm__ volatile("# " #name); \
  }
WORKER(first)
WORKER(second)
WORKER(third)
WORKER(in_thread)
WORKER(in_child)
WORKER(after_exec)
WORKER(at_bottom)

KEPT static void deep(int depth) {
  volatile char locals[1000];
  locals[0] = 0;
  if (depth > 0) deep(depth - 1);
  if (depth == 0) at_bottom();
  (void)locals[0];
}

KEPT static void in_kernel(void) {
  static char bytes[1 << 20];
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const int64_t end = cpu_ns() + 300000000; cpu_ns() < end;) {
    if (read(zeros, bytes, sizeof bytes) != sizeof bytes) puts("short read");
  }
}

KEPT static void* run_thread(void* unused) {
  in_thread();
  return unused;
}

KEPT static void* replace(void* self) {
  in_thread();
  execl(self, self, "again", (char*)NULL);
  return NULL;
}

KEPT static void start_children(char* self) {
  if (fork() == 0) {
    in_child();
    execl(self, self, "again", (char*)NULL);
  }
  wait(NULL);
}

int main(int count, char** words) {
  if (count > 1) {
    after_exec();
    return 0;
  }
#ifdef RESUMES
  wavelens_resume();
#endif
  for (char line[64]; fgets(line, sizeof line, stdin) != NULL;) {
    pthread_t thread;
    if (strstr(line, "first")) first();
    if (strstr(line, "second")) second();
    if (strstr(line, "third")) third();
    if (strstr(line, "deep")) deep(300);
    if (strstr(line, "kernel")) in_kernel();
    if (strstr(line, "thread") && pthread_create(&thread, NULL, run_thread, NULL) == 0)
      pthread_join(thread, NULL);
    if (strstr(line, "replace") && pthread_create(&thread, NULL, replace, words[0]) == 0) pause();
    if (strstr(line, "children")) start_children(words[0]);
    fputs(line, stdout);
    fflush(stdout);
  }
  return 7;
}
