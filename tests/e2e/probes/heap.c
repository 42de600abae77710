// Allocates known numbers of bytes.
#include "planted.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <wavelens/wavelens.h>

enum { kPage = 4096, kMiB = 1 << 20 };

static volatile size_t too_much = SIZE_MAX / 2;

// Each call takes another power of two, so a total tells which was missed.
FRAME void every_function(int frees) {
  void* blocks[] = {malloc(1),
                    calloc(2, 1),
                    realloc(NULL, 4),
                    reallocarray(NULL, 2, 4),
                    aligned_alloc(16, 16),
                    memalign(64, 32),
                    valloc(64),
                    NULL,
                    strdup(used("")),
                    malloc(0)};
  CHECK(posix_memalign(&blocks[7], 64, 128) == 0);
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; ++i) {
    if (used(blocks[i]) && frees) free(blocks[i]);
  }
}

FRAME void freed(void) {
  every_function(1);
}

FRAME void leaked(void) {
  every_function(0);
}

FRAME void* grow(void* block) {
  return realloc(block, 5000);
}

FRAME void resized(void) {
  used(grow(used(malloc(100))));
  void* volatile kept = malloc(300);
  CHECK(realloc(kept, too_much) == NULL && used(malloc(too_much)) == NULL && errno == ENOMEM);
}

static char* map(void* place, size_t size, int protection, int flags, int fd) {
  char* pages = mmap(place, size, protection, MAP_PRIVATE | flags, fd, 0);
  CHECK(pages != MAP_FAILED);
  return pages;
}

FRAME void remap(char* pages) {
  CHECK(mremap(pages, 2 * kPage, 20 * kPage, MREMAP_MAYMOVE) != MAP_FAILED);
}

FRAME void mapped(void) {
  const int file = open("/proc/self/exe", O_RDONLY);
  char* pages = map(NULL, 10 * kPage, PROT_WRITE, MAP_ANONYMOUS, -1);
  CHECK(munmap(pages + 1, kPage) == -1 && errno == EINVAL);
  map(pages + 8 * kPage, kPage, PROT_READ, MAP_FIXED, file);
  CHECK(munmap(pages + 3 * kPage, kPage + 1) == 0);
  map(NULL, 100 * kPage, PROT_NONE, MAP_ANONYMOUS, -1);
  remap(pages);
}

FRAME void functions(void) {
  freed();
  leaked();
  resized();
  mapped();
}

FRAME void* early(void) {
  return used(malloc(5 * kMiB));
}

FRAME void* lasting(void) {
  return used(malloc(1 * kMiB));
}

FRAME void* at_peak(void) {
  return used(malloc(6 * kMiB));
}

FRAME void peak(void) {
  free(early());
  lasting();
  void* block = at_peak();
  sleep_ms(20);
  free(block);
  early();
  lasting();
}

FRAME void* leaf(size_t size) {
  return used(malloc(size));
}

// The stacks under these two are alike in depth and in their innermost frames.
FRAME void left(void) {
  free(leaf(10));
}

FRAME void right(void) {
  free(leaf(1000));
}

FRAME void recurse(int depth) {
  free(leaf(1));
  if (depth > 1) recurse(depth - 1);
}

FRAME void twins(void) {
  void (*volatile const sides[])(void) = {left, right};
  for (int i = 0; i < 30000; ++i) sides[i % 3 == 0]();
  for (int i = 0; i < 3; ++i) recurse(400);
}

static void* _Atomic slots[64];

// Most blocks are freed by another thread, and their addresses are soon used again.
FRAME void* trade(void* unused) {
  for (int i = 0; i < 100000; ++i) free(atomic_exchange(&slots[i % 64], leaf(48)));
  return unused;
}

static pthread_key_t key;

// It asks to be called again, and so frees its block after wavelens has let go of the thread.
static void free_at_last(void* block) {
  if (++*(char*)block < 4) {
    pthread_setspecific(key, block);
  } else {
    free(block);
  }
}

FRAME void* free_on_exit(void* unused) {
  pthread_setspecific(key, memset(leaf(77), 0, 1));
  return unused;
}

FRAME void across_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) threads[i] = start(trade, NULL);
  for (int i = 0; i < 4; ++i) join(threads[i]);
  pthread_key_create(&key, free_at_last);
  join(start(free_on_exit, NULL));
}

FRAME void in_child(void* inherited) {
  free(inherited);
  leaf(222);
  raise(SIGKILL);
}

FRAME void fork_and_kill(void) {
  void* block = leaf(111);
  if (fork() == 0) in_child(block);
  wait(NULL);
  if (fork() == 0) execle("/proc/self/exe", "heap", "leaked", NULL, (char*[]){NULL});
  wait(NULL);
  raise(SIGKILL);
}

FRAME void during_pause(void) {
  leaf(kMiB);
}

FRAME void paused(void) {
  void* block = early();
  wavelens_pause();
  free(block);
  during_pause();
  wavelens_resume();
  lasting();
}

FRAME void small_blocks(void) {
  free(leaf(24));
}

FRAME void medium_blocks(void) {
  free(leaf(1000));
}

FRAME void large_blocks(size_t size) {
  free(leaf(size));
}

FRAME void small_leaks(void) {
  leaf(200);
}

// Its strict period would mislead a sampler that had one too.
FRAME void mixture(void) {
  for (int i = 0; i < 1000000; ++i) {
    for (int j = 0; j < 16; ++j) small_blocks();
    medium_blocks();
    if (i % 100 == 0) large_blocks(i % 200 == 0 ? 50000 : 200000);
  }
  for (int i = 0; i < 100000; ++i) small_leaks();
}

FRAME void use_plugin(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  CHECK(library != NULL);
  ((void (*)(void))dlsym(library, "enter"))();
  dlclose(library);
}

FRAME void open_part(char* start, size_t size) {
  CHECK(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
}

FRAME void reservation(void) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  char* start = mmap(NULL, 64 << 20, PROT_NONE, flags, -1, 0);
  open_part(start, 2 << 20);
  open_part(start, 3 << 20);
  CHECK(mmap(start, 1 << 20, PROT_NONE, flags | MAP_FIXED, -1, 0) == start);
}

int main(int argc, char** argv) {
  CASE(reservation);
  CASE(functions);
  CASE(leaked);
  CASE(peak);
  CASE(twins);
  CASE(across_threads);
  CASE(fork_and_kill);
  CASE(paused);
  CASE(mixture);
  for (int i = 2; i < argc; ++i) use_plugin(argv[i]);
}
