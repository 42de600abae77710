// Generates a loop and runs it. Its arguments are the perf map to write, in which each @ stands for the
// loop's address in hex, or none for no map. It prints the map's path and that address.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#if defined(__x86_64__)
static const unsigned char kCountDown[] = {0x48, 0xFF, 0xCF, 0x75, 0xFB, 0xC3};  // dec %rdi; jnz; ret
#else
static const unsigned kCountDown[] = {0xF1000400, 0x54FFFFE1, 0xD65F03C0};  // subs x0, x0, 1; b.ne; ret
#endif

int main(int argc, char** argv) {
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kCountDown, sizeof kCountDown);
  __builtin___clear_cache(code, code + sizeof kCountDown);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  printf("%s %lx\n", path, (unsigned long)code);
  unlink(path);
  if (argc > 1) {
    FILE* map = fopen(path, "wx");
    for (const char* c = argv[1]; *c != 0; ++c)
      *c == '@' ? fprintf(map, "%lx", (unsigned long)code) : fputc(*c, map);
    fclose(map);
  }
  for (const clock_t end = deadline(0, NULL); clock() < end;) ((void (*)(long))code)(1000000);
  return 0;
}
