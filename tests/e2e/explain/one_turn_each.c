// The first thread holds a lock until it ends, so its end wakes the second and the main thread at once.
#include "../../hazards/programs/hazard.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

FRAME void* take_turn(void* unused) {
  pthread_mutex_lock(&lock);
  spin(5 * kWork);
  pthread_mutex_unlock(&lock);
  return unused;
}

int main(void) {
  const pthread_t first = start(take_turn, NULL);
  usleep(5000);
  const pthread_t second = start(take_turn, NULL);
  join(first);
  spin(1);
  join(second);
}
