// Stands in for rocprof-trace-decoder. A "trace" is four 64-bit words: a code object's id, the address at
// which one wave starts, a warning, and the status to return. The wave runs straight on to its s_endpgm.
#include <stdint.h>
#include <string.h>

typedef struct {
  uint64_t address, object;
} Pc;
typedef struct {
  uint32_t category : 8, stall : 24;
  int32_t duration;
  int64_t time;
  Pc pc;
} Step;
typedef int (*OnAddress)(char* text, uint64_t* size, uint64_t* text_size, Pc pc, void* data);
typedef int (*OnRecords)(int kind, void* records, uint64_t count, void* data);

enum { kMostSteps = 256, kBegin = 1000, kTooSmall = 2 };

static OnAddress on_address;
static void* address_data;

#ifndef BINARY_ONLY
int rocprof_trace_decoder_create_handle(uint64_t* handle) {
  *handle = 1;
  return 0;
}
#endif

int rocprof_trace_decoder_destroy_handle(uint64_t handle) {
  return handle != 1;
}

int rocprof_trace_decoder_set_isa_callback(uint64_t handle, OnAddress callback, void* data) {
  on_address = callback;
  address_data = data;
  return handle != 1;
}

// A wait stalls for 100 cycles, and any other instruction takes 4.
static uint64_t walk(Pc pc, Step* steps, int64_t* time) {
  for (uint64_t count = 0; count < kMostSteps;) {
    char text[256] = {0};
    uint64_t size = 0, text_size = 1;
    int status = on_address(text, &size, &text_size, pc, address_data);
    if (status == kTooSmall) status = on_address(text, &size, &text_size, pc, address_data);
    const int is_wait = strncmp(text, "s_waitcnt", 9) == 0;
    steps[count++] =
        (Step){is_wait ? 9 : 6, is_wait ? 100 : 0, is_wait ? 100 : 4, *time, status ? (Pc){0} : pc};
    *time += is_wait ? 100 : 4;
    pc.address += size;
    if (status != 0 || strcmp(text, "s_endpgm") == 0) return count;
  }
  return kMostSteps;
}

int rocprof_trace_decoder_parse(uint64_t handle, const uint64_t* words, uint64_t size, OnRecords take,
                                void* data) {
  if (handle != 1 || size != 32) return 4;
  const Pc start = {words[1], words[0]};
  Step steps[kMostSteps];
  int64_t end = kBegin;
  const uint64_t count = walk(start, steps, &end);
  int32_t states[] = {2, (int32_t)(end - kBegin)};
  struct {
    Pc pc;
    int64_t time;
    uint8_t reserved, unit, simd, slot;
    uint32_t is_start;
  } changes[] = {{start, kBegin, 0, 1, 2, 3, 1},
                 {start, 1100, 0, 5, 0, 0, 1},
                 {start, end, 0, 1, 2, 3, 0},
                 {start, 1300, 0, 5, 0, 0, 0}};
  struct {
    uint8_t unit, simd, slot, rest[5];
    uint64_t size;
    int64_t begin, end;
    uint64_t state_count, step_count;
    void *states, *steps;
  } wave = {1, 2, 3, {0}, 64, kBegin, end, 1, count, states, steps};
  int warning = (int)words[2];
  uint64_t clocks[] = {0, 500, 0, 2000, 600, 0}, rate = 100000000;
  take(0, (void*)9, 0, data);
  take(1, changes, 4, data);
  take(3, &wave, 1, data);
  take(4, &warning, 1, data);
  take(7, clocks, 2, data);
  take(8, &rate, 1, data);
  take(99, &rate, 1, data);
  return (int)words[3];
}
