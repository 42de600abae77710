// Two threads do their work while they hold the lock of the total. The twin takes it only to add.
#include <pthread.h>

#include "planted.h"

enum { kThreads = 2, kTasks = 100, kRounds = 2000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t total;

static void* add_under_lock(void* unused) {
  for (int task = 0; task < kTasks; ++task) {
    pthread_mutex_lock(&lock);  // planted
    uint64_t value = task;
    STIR(value, kRounds);
    total += value;
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

static void* add_when_done(void* unused) {
  for (int task = 0; task < kTasks; ++task) {
    uint64_t value = task;
    STIR(value, kRounds);
    __asm__ volatile("" : "+r"(value));  // keeps the work before the lock
    pthread_mutex_lock(&lock);
    total += value;
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

int main(int argc, char** argv) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    if (pthread_create(&threads[i], NULL, is_fixed(argc, argv) ? add_when_done : add_under_lock, NULL))
      return 1;
  }
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  return finish(total);
}
