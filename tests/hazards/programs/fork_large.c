// Forks with so many page tables that the call outlasts many sampling periods.
#include "hazard.h"

WORK(in_child)

FRAME void fork_often(void) {
  FOR_MS(2 * kWork) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    await_success(child);
  }
}

int main(void) {
  const size_t stride = 2 << 20, size = 3000 * stride;  // one page in each page table
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(memory != MAP_FAILED);
  madvise(memory, size, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < size; at += stride) memory[at] = 1;
  const int64_t before = cpu_us();
  fork_often();
  dprintf(2, "measured fork_often %ld\n", (long)(cpu_us() - before));
  const pid_t child = fork();
  if (child == 0) {
    in_child();
    _exit(0);
  }
  await_success(child);
}
