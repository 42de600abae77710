// Passes and returns every kind of value, often enough that the tracer must stop for room in the middle.
#include <complex.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "traced.h"

enum { kTurns = 20000 };

typedef struct {
  long a, b;
} Pair;
typedef struct {
  double x;
  long n;
} Mixed;
typedef struct {
  long words[9];
} Large;

TRACED long t_integers(long a, long b, long c, long d, long e, long f, long g, long h) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + sink;
}

TRACED double t_doubles(double a, double b, double c, double d, double e, double f, double g, double h,
                        double i) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + (double)sink;
}

TRACED long double t_x87(long double a, long double b) {
  return a / b + (long double)sink;
}

TRACED long double complex t_two_x87(long double a) {
  return a / 3 + (a + (long double)sink) * I;
}

TRACED Pair t_pair(Pair pair) {
  return (Pair){pair.b + sink, pair.a + 1};
}

TRACED Mixed t_mixed(Mixed mixed) {
  return (Mixed){mixed.x + 0.5, mixed.n + 3 + sink};
}

TRACED Large t_large(Large large) {
  for (int i = 0; i < 9; ++i) large.words[i] += i + sink;
  return large;
}

TRACED double t_variadic(int count, ...) {
  va_list values;
  va_start(values, count);
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += va_arg(values, double);
  va_end(values);
  return sum;
}

#ifdef __x86_64__
#include <immintrin.h>

TRACED __attribute__((target("avx"))) __m256d t_vector(__m256d a, __m256d b) {
  AFTERWARDS();
  return _mm256_add_pd(_mm256_permute2f128_pd(a, a, 1), b);
}

TRACED __attribute__((target("avx512f"))) __m512d t_wide_vector(__m512d a, __m512d b) {
  AFTERWARDS();
  return _mm512_add_pd(_mm512_shuffle_f64x2(a, a, 0x1B), b);
}

static __attribute__((target("avx"))) void use_vectors(void) {
  __m256d sum = _mm256_setzero_pd();
  for (int i = 0; i < kTurns; ++i) sum = t_vector(sum, _mm256_set_pd(i, 2, 3, 4));
  printf("%a %a %a %a\n", sum[0], sum[1], sum[2], sum[3]);
}

static __attribute__((target("avx512f"))) void use_wide_vectors(void) {
  __m512d sum = _mm512_setzero_pd();
  for (int i = 0; i < kTurns; ++i) sum = t_wide_vector(sum, _mm512_set_pd(i, 2, 3, 4, 5, 6, 7, 8));
  printf("%a %a %a %a\n", sum[0], sum[3], sum[4], sum[7]);
}

static void use_all_vectors(void) {
  if (__builtin_cpu_supports("avx")) use_vectors();
  if (__builtin_cpu_supports("avx512f")) use_wide_vectors();
}
#else
typedef double Vector __attribute__((vector_size(16)));

TRACED Vector t_vector(Vector a, Vector b, Vector c, Vector d, Vector e, Vector f, Vector g, Vector h) {
  AFTERWARDS();
  return (Vector){a[1], a[0]} + b + c + d + e + f + g + h;
}

static void use_all_vectors(void) {
  Vector sum = {0, 0};
  for (int i = 0; i < kTurns; ++i) {
    const Vector step = {i, 2};
    sum = t_vector(sum, step, step + 1, step + 2, step + 3, step + 4, step + 5, step + 6);
  }
  printf("%a %a\n", sum[0], sum[1]);
}
#endif

// gcc sees which registers this leaves alone, and its caller keeps values in them.
static TRACED long t_spares_registers(long value) {
  return value + sink;
}

static void keep_in_registers(long seed) {
  long a = seed, b = seed + 1, c = seed + 2, d = seed + 3, e = seed + 4, f = seed + 5, g = seed + 6,
       h = seed + 7;
  long j = seed + 8, k = seed + 9, l = seed + 10;
  double x = 0.5;
  for (int i = 0; i < kTurns; ++i) {
    a = t_spares_registers(a) % 1000 + 1;
    b ^= a, c += b, d ^= c, e += d & 255, f ^= e, g += f & 255, h ^= g, j += h & 255, k ^= j, l += k & 255;
    x += (double)a;
  }
  printf("%ld %a\n", a + b + c + d + e + f + g + h + j + k + l, x);
}

int main(int count, char** arguments) {
  (void)arguments;
  long integer = 0;
  double number = 0;
  long double extended = 0;
  long double complex both = 0;
  Pair pair = {1, 2};
  Mixed mixed = {0, 0};
  Large large = {{0}};
  errno = EDOM;
  for (int i = 0; i < kTurns; ++i) {
    integer += t_integers(i, count, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7);
    number += t_doubles(i, count, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7, i + 8) +
              t_variadic(3, 0.5, 1.0 * i, 2.5);
    extended += t_x87(i, 7 * count);
    both += t_two_x87(i);
    pair = t_pair(pair);
    mixed = t_mixed(mixed);
    large = t_large(large);
  }
  printf("%d %ld %a %La %La %La %ld %ld %a %ld %ld\n", errno, integer, number, extended, creall(both),
         cimagl(both), pair.a, pair.b, mixed.x, mixed.n, large.words[8]);
  keep_in_registers(count);
  use_all_vectors();
}
