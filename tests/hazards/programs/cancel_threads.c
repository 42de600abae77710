// Cancels threads that are waiting and threads that are computing.
#include "hazard.h"

#include <semaphore.h>

static sem_t is_ready;
static _Atomic int cleanups;

WORK(before_cancel)
WORK(in_cleanup)

FRAME void clean_up(void* works) {
  if (works) in_cleanup();
  ++cleanups;
}

FRAME void* wait_for_ever(void* works) {
  pthread_cleanup_push(clean_up, works);
  if (works) before_cancel();
  sem_post(&is_ready);
  for (;;) pause();
  pthread_cleanup_pop(0);
}

FRAME void* compute_for_ever(void* works) {
  pthread_cleanup_push(clean_up, works);
  sem_post(&is_ready);
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;;) count_to(1000);
  pthread_cleanup_pop(0);
}

int main(void) {
  sem_init(&is_ready, 0, 0);
  for (int i = 0; i < 40; ++i) {
    const pthread_t thread = start(i % 2 ? compute_for_ever : wait_for_ever, i == 0 ? &is_ready : NULL);
    CHECK(sem_wait(&is_ready) == 0 && usleep(300) == 0 && pthread_cancel(thread) == 0);
    CHECK(join(thread) == PTHREAD_CANCELED);
  }
  CHECK(cleanups == 40);
}
