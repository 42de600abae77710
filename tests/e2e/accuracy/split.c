// Divides its time between functions, and prints how much each took by the thread's own CPU clock.
// usage: split thirds|reading|faulting|closing SECONDS

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu_clock.h"

enum { kRounds = 5000000, kFaultedBytes = 16 << 20, kTickNs = 4000000 };

static int zeros;
static char* pages;

KEPT void one(void) {
  spin(kRounds);
}

KEPT void two(void) {
  spin(2 * kRounds);
}

KEPT void three(void) {
  spin(3 * kRounds);
}

KEPT void reading(void) {
  static char buffer[1 << 20];
  for (int i = 0; i < 400; ++i) {
    if (read(zeros, buffer, sizeof buffer) != sizeof buffer) abort();
  }
}

KEPT void faulting(void) {
  for (size_t at = 0; at < kFaultedBytes; at += 4096) pages[at] = 1;
}

KEPT void discarding(void) {
  if (madvise(pages, kFaultedBytes, MADV_DONTNEED) != 0) abort();
}

// With --io, most of its time is the hook's own, which asks the kernel for each descriptor's name.
KEPT void closing(void) {
  for (int fd = 1000; fd < 3000; ++fd) close(fd);
}

// Rounds of one length can keep step with the kernel's tick, which then finds the same part each time.
KEPT void fall_out_of_step(void) {
  const int64_t until = cpu_ns() + random() % kTickNs;
  while (cpu_ns() < until) spin(kRounds / 50);
}

struct Part {
  const char* plan;
  const char* name;
  void (*function)(void);
  int64_t ns;
};

int main(int count, char** words) {
  struct Part parts[] = {{"thirds", "one", one},          {"thirds", "two", two},
                         {"thirds", "three", three},      {"reading", "reading", reading},
                         {"reading", "two", two},         {"faulting", "faulting", faulting},
                         {"faulting", "two", two},        {"faulting", "discarding", discarding},
                         {"closing", "closing", closing}, {"closing", "two", two}};
  const struct Part* end = parts + sizeof parts / sizeof *parts;
  if (count != 3) return 2;
  zeros = open("/dev/zero", O_RDONLY);
  pages = mmap(NULL, kFaultedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, kFaultedBytes, MADV_NOHUGEPAGE);
  while ((double)cpu_ns() < atof(words[2]) * 1e9) {
    for (struct Part* part = parts; part != end; ++part) {
      if (strcmp(part->plan, words[1]) != 0) continue;
      const int64_t start = cpu_ns();
      part->function();
      part->ns += cpu_ns() - start;
    }
    if (strcmp(words[1], "faulting") == 0) fall_out_of_step();
  }
  for (struct Part* part = parts; part != end; ++part) {
    if (part->ns != 0) printf("%s %lld\n", part->name, (long long)part->ns);
  }
}
