// Forks without exec, from a thread, while another keeps starting threads. The child starts one too.
#include "hazard.h"

static _Atomic int is_done;

WORK(in_parent)
WORK(in_child)
WORK(in_childs_thread)

static void* nothing(void* unused) {
  return unused;
}

static void* churn(void* unused) {
  while (!is_done) join(start(nothing, NULL));
  return unused;
}

FRAME void* childs_thread(void* unused) {
  in_childs_thread();
  return unused;
}

FRAME void* forker(void* unused) {
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      join(start(is_done ? childs_thread : nothing, NULL));
      if (is_done) in_child();
      _exit(0);
    }
    await_success(child);
    is_done = i >= 18;
  }
  return unused;
}

int main(void) {
  const pthread_t threads[] = {start(churn, NULL), start(forker, NULL)};
  join(threads[0]);
  join(threads[1]);
  in_parent();
}
