// Runs code that it has made, which keeps a frame pointer and is named in a perf map.
#include "hazard.h"

// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; call *%rsi; pop %rbp; ret
static const unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf,
                                      0x75, 0xfb, 0xff, 0xd6, 0x5d, 0xc3};
typedef void Generated(long steps, void (*callback)(void));

WORK(called_back)
static void nothing(void) {}

FRAME void run_generated(Generated* code) {
  FOR_MS(kWork) code(400000, nothing);
}

int main(void) {
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kCode, sizeof kCode);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  const int map = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
  CHECK(dprintf(map, "%lx %zx jitted_loop\n", (unsigned long)code, sizeof kCode) > 0);
  CHECK(dprintf(open("maps", O_WRONLY | O_CREAT | O_APPEND, 0666), "%s\n", path) >
        0);  // for the test to remove
  run_generated(code);
  ((Generated*)code)(1, called_back);
}
