// busy CALLS [interrupted|killed|paused|generated]: one long call, and many short ones two levels below it.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#include "traced.h"

static volatile long interruptions;

TRACED void t_tiny(void) {
  AFTERWARDS();
}

TRACED void t_middle(long calls) {
  AFTERWARDS();
  for (long i = 0; i < calls; ++i) t_tiny();
}

TRACED void t_sleep(void) {
  usleep(100000);
  AFTERWARDS();
}

TRACED void t_on_alarm(int signal) {
  interruptions = interruptions + signal / SIGALRM;
}

// As a compiler that runs with the program would make it, with no unwind entry.
static void call_from_generated_code(void (*function)(void)) {
  const unsigned char code[] = {0x50, 0xFF, 0xD7, 0x58, 0xC3};  // push %rax; call *%rdi; pop %rax; ret
  void* memory =
      mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ((void (*)(void (*)(void)))memcpy(memory, code, sizeof code))(function);
}

TRACED void t_outer(long calls, const char* manner) {
  t_sleep();
  if (strcmp(manner, "interrupted") == 0) {
    signal(SIGALRM, t_on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
  }
  t_middle(calls);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  if (strcmp(manner, "killed") == 0) raise(SIGKILL);
  if (strcmp(manner, "generated") == 0) call_from_generated_code(t_tiny);
  if (strcmp(manner, "paused") == 0) {
    wavelens_pause();
    t_middle(calls);
    for (int i = 0; i < 4; ++i) t_sleep();
    wavelens_resume();
  }
  AFTERWARDS();
}

int main(int count, char** arguments) {
  t_outer(atol(arguments[1]), count > 2 ? arguments[2] : "");
  printf("%ld\n", interruptions);
}
