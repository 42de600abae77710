// Loops whose nests are known: each is marked with its path. The same text is C, CUDA and HIP.
#if defined(__HIP__)
#define KERNEL extern "C" __attribute__((global))
#define INLINE static inline __attribute__((device, always_inline))
#elif defined(__CUDACC__)
#define KERNEL extern "C" __global__
#define INLINE static __device__ __forceinline__
#else
#define KERNEL __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define IS_CPU
#endif

KERNEL void multiply(float* c, const float* a, const float* b, int n, int m, int depth) {
  for (int i = 0; i < n; ++i) {    // multiply: rows
    for (int j = 0; j < m; ++j) {  // multiply: rows columns
      float sum = c[i * m + j];
      for (int k = 0; k < depth; ++k) {  // multiply: rows columns terms
        sum += a[i * depth + k] * b[k * m + j];
      }
      c[i * m + j] = sum;
    }
  }
}

KERNEL void siblings(volatile float* a, const int* sizes, int n) {
  for (int step = 0; step < n; ++step) {  // siblings: steps
    const int first = sizes[2 * step];
    const int second = sizes[2 * step + 1];
    for (int i = 0; i < first; ++i) {  // siblings: steps first
      a[i] = a[i] * 3;
    }
    for (int i = 0; i < second; ++i) {  // siblings: steps second
      a[i] = a[i] + 5;
    }
  }
}

// A round may skip the first nest, so compilers jump back to the second.
KERNEL void relax(double* __restrict a, double* __restrict b, int n) {
  for (int step = 0; step < 200; ++step) {                                  // relax: steps
    for (int j = 1; j < n - 1; ++j) {                                       // relax: steps inside
      for (int i = 1; i < n - 1; ++i) b[j * n + i] = a[j * n + n + i] / 3;  // relax: steps inside row
    }
    for (int j = 0; j < n; ++j) {                                     // relax: steps all
      for (int i = 0; i < n; ++i) a[j * n + i] = b[j * n + i] * 1.5;  // relax: steps all row
    }
  }
}

INLINE float norm(const float* row, int length) {
  float sum = 0;
  for (int i = 0; i < length; ++i) {  // norms: rows inlined
    sum += row[i] * row[i];
  }
  return sum;
}

KERNEL void norms(float* out, const float* a, const int* lengths, int n) {
  for (int row = 0; row < n; ++row) {  // norms: rows
    out[row] = norm(a + row, lengths[row]);
  }
}

// The inner loop is reached only through the jump table.
KERNEL void interpret(volatile float* a, const int* program, int n) {
  for (int at = 0; at < n; ++at) {  // interpret: steps
    switch (program[at]) {
      case 0:
        a[0] = a[1] + 1;
        break;
      case 1:
        a[2] = a[3] * a[4];
        break;
      case 2:
        for (int i = 0; i < program[at + 1]; ++i) {  // interpret: steps repeat
          a[i] = a[i] - 7;
        }
        break;
      case 3:
        a[5] = a[6] - a[7];
        break;
      case 4:
        a[8] = 2;
        break;
      case 5:
        a[9] = a[10];
        break;
      case 6:
        a[11] = -a[12];
        break;
      case 7:
        a[13] = a[14] * 9;
        break;
      default:
        break;
    }
  }
}

#ifdef IS_CPU
#include <stdlib.h>

KERNEL __attribute__((noreturn)) void give_up(int status) {
  exit(status);
}

// Compilers put a rare block, which jumps back, right after a call that never returns.
KERNEL void straight(volatile int* a) {
  if (__builtin_expect(a[0] == 1, 0)) a[1] = a[2] * 3;
  if (__builtin_expect(a[3] == 2, 0)) give_up(a[4]);
  if (__builtin_expect(a[5] == 3, 0)) a[6] = a[7] * 5;
  if (__builtin_expect(a[8] == 4, 0)) abort();
  if (__builtin_expect(a[9] == 5, 0)) a[10] = a[11] * 7;
  if (__builtin_expect(a[12] == 6, 0)) give_up(a[13]);
  a[14] = 0;
}

int main(int count, char** words) {
  enum { kSize = 200 };
  static float a[kSize * kSize], c[kSize * kSize];
  static int lengths[kSize];
  for (int i = 0; i < kSize; ++i) lengths[i] = kSize * kSize / 2;
  for (int round = count > 1 ? atoi(words[1]) : 0; round > 0; --round) {  // main: rounds
    multiply(c, a, a, kSize + count - 2, kSize + count - 2, kSize + count - 2);
    norms(c, a, lengths, kSize + count - 2);
  }
  return (int)c[0];
}
#endif
