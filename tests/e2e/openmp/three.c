// Three regions in one function.
#include <unistd.h>

int main(void) {
#pragma omp parallel num_threads(2)
  usleep(1);
#pragma omp parallel num_threads(2)
  usleep(2);
#pragma omp parallel num_threads(2)
  usleep(3);
  return 0;
}
