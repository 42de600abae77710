// A thread that names itself and then waits until the process ends.
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static void* idle(void* unused) {
  pthread_setname_np(pthread_self(), "idler");
  pause();
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, idle, NULL);
  usleep(300000);
  return 0;
}
