// Callers that keep values where the calling convention would not, and a handler that is given no context.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

// With the attribute, unlike the flag, gcc still relies on which registers the function leaves alone.
#ifdef __aarch64__
#define PREPARED static __attribute__((noinline, patchable_function_entry(1)))
#else
#define PREPARED static __attribute__((noinline))
#endif

PREPARED long t_spares_registers(long value) {
  return value * 3 + 1;
}

static __attribute__((noinline)) void keep_in_registers(long seed) {
  unsigned long whole[12];
  double real[24];
  for (int i = 0; i < 12; ++i) whole[i] = seed + i;
  for (int i = 0; i < 24; ++i) real[i] = (double)(seed + i);
  for (long turn = 0; turn < 1000 * seed; ++turn) {
    whole[0] += t_spares_registers(turn);
#pragma GCC unroll 24
    for (int i = 1; i < 24; ++i) {
      whole[1 + i % 11] ^= whole[i % 11] * 3;
      real[i] += real[i - 1] / 64;
    }
  }
  printf("%lu %a\n", whole[11], real[23]);
}

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

PREPARED svfloat64_t t_scalable(svbool_t lanes, svfloat64_t values) {
  return svadd_f64_m(lanes, values, values);
}

static void use_scalable_vectors(long seed) {
  double sum = 0;
  for (int i = 0; i < 1000; ++i)
    sum += svaddv_f64(svptrue_b64(), t_scalable(svwhilelt_b64(0L, seed + 4), svdup_f64(i)));
  printf("%a\n", sum);
}
#endif

static sigjmp_buf landing;

static void on_fault(int signal) {
  siglongjmp(landing, signal);
}

int main(int count, char** arguments) {
  keep_in_registers(count);
#ifdef __ARM_FEATURE_SVE
  use_scalable_vectors(count);
#endif
  signal(SIGSEGV, on_fault);
  if (sigsetjmp(landing, 1) == 0) *(volatile char*)arguments[count] = 1;
  puts("recovered");
}
