// Does a known amount of the things that counters and events measure.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))
enum { kPage = 4096 };

static void check(int is_true) {
  if (!is_true) abort();
}

static inline __attribute__((always_inline)) void touch(size_t pages) {
  volatile char* memory =
      mmap(NULL, pages * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(memory != MAP_FAILED);
  madvise((void*)memory, pages * kPage, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < pages; ++i) memory[i * kPage] = 1;
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

APART void spin(double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (volatile int i = 0; i < 100000; ++i) continue;
  }
}

APART void touch_12000(void) {
  touch(12000);
}

APART void* touch_6000(void* unused) {
  touch(6000);
  return unused;
}

APART void touch_3000(void) {
  touch(3000);
}

static void fault(void) {
  touch_12000();
  pthread_t thread;
  check(pthread_create(&thread, NULL, touch_6000, NULL) == 0 && pthread_join(thread, NULL) == 0);
  if (fork() == 0) {
    touch_3000();
    _exit(0);
  }
  wait(NULL);
}

static void send_to_self(int kilobytes) {
  const int fd = socket(AF_INET, SOCK_DGRAM, 0);
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  check(bind(fd, (void*)&address, size) == 0 && getsockname(fd, (void*)&address, &size) == 0);
  char block[1000] = {0};
  for (int i = 0; i < kilobytes; ++i)
    check(sendto(fd, block, sizeof block, 0, (void*)&address, size) > 0 &&
          recv(fd, block, sizeof block, 0) > 0);
}

static void write_file(int pages) {
  const int fd = open("written", O_WRONLY | O_CREAT, 0600);
  char block[kPage] = {1};
  for (int i = 0; i < pages; ++i) check(write(fd, block, sizeof block) > 0);
}

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    if (strcmp(words[i], "fault") == 0) fault();
    if (strcmp(words[i], "spin") == 0) spin(0.3);
    if (strcmp(words[i], "send") == 0) send_to_self(5000);
    if (strcmp(words[i], "write") == 0) write_file(1000);
    if (strcmp(words[i], "read") == 0) check(puts("ready") >= 0 && fflush(stdout) == 0 && getchar() != EOF);
    if (strcmp(words[i], "exec") == 0) execv(words[0], (words[i] = words[0], words + i));
    for (int naps = 0; strcmp(words[i], "nap") == 0 && naps < 300; ++naps) check(usleep(1000) == 0);
  }
  struct rusage own;
  getrusage(RUSAGE_SELF, &own);
  printf("{\"faults\": %ld, \"switches\": %ld, \"written\": %ld}\n", own.ru_minflt, own.ru_nvcsw,
         own.ru_oublock * 512);
}
