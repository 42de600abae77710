// Shows what it was started with, and ends as its first argument says.
#define _GNU_SOURCE
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FUNCTION __attribute__((noinline, used))

static volatile long sum;
#ifdef BIG_ARRAY
char big_array[1 << 30];
#endif
#ifdef WITH_PARTS
long first_run(int count), second_run(int count);
#endif

OWN_FUNCTION void step(int i) {
  for (int j = 0; j <= i % 7; ++j) sum += j;
}

OWN_FUNCTION void never_called(void) {
  for (int j = 0; j < 9; ++j) sum -= j;
}

static void before_libraries(void) {
  if (write(1, "preinit\n", 8) < 0) abort();
}
__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = before_libraries;

__attribute__((constructor)) static void construct(void) {
  puts("constructor");
}

static void describe(int argc, char** argv) {
  char name[17] = "";
  prctl(PR_GET_NAME, name);
  printf("name %s\n", name);
  for (int i = 0; i < argc; ++i) printf("word %s\n", argv[i]);
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < 32; ++number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (sigismember(&blocked, number) || action.sa_handler != SIG_DFL) printf("signal %d\n", number);
  }
  DIR* files = opendir("/proc/self/fd");
  for (struct dirent* entry; (entry = readdir(files)) != NULL;) printf("file %s\n", entry->d_name);
  printf("child %d\n", waitpid(-1, NULL, WNOHANG | __WALL));
  for (int letter; (letter = getchar()) != EOF;) putchar(letter);
}

int main(int argc, char** argv) {
  const char* ending = argc > 1 ? argv[1] : "";
  for (int i = 0; i < 1000; ++i) step(i);
#ifdef WITH_PARTS
  printf("parts %ld %ld\n", first_run(10), second_run(20));
#endif
  if (strcmp(ending, "pid") == 0) return printf("%d\n", getpid()) < 0;
  if (strcmp(ending, "describe") == 0) describe(argc, argv);
  fflush(stdout);
  if (strcmp(ending, "_exit") == 0) _exit(5);
  if (strcmp(ending, "killed") == 0) raise(SIGTERM);
  if (strcmp(ending, "family") == 0) {
    char* const no_variables[] = {NULL};
    if (fork() == 0) execl(argv[0], argv[0], NULL);
    wait(NULL);
    execle(argv[0], argv[0], NULL, no_variables);
  }
  if (strcmp(ending, "daemon") == 0 && fork() == 0) {
    while (getchar() != EOF) continue;
    step(0);
  }
  return strcmp(ending, "describe") == 0 ? 3 : 0;
}
