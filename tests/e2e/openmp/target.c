#include <stdio.h>

int main(void) {
  int sum = 0;
  for (int round = 0; round < 3; ++round) {
#pragma omp target map(tofrom : sum)
    for (int i = 0; i < 100; ++i) sum += i;
  }
  printf("%d\n", sum);
  return 0;
}
