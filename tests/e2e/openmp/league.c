// Two teams on the host, with one region each.
#include <unistd.h>

int main(void) {
#pragma omp teams num_teams(2) thread_limit(1)
#pragma omp parallel
  usleep(1000);
#pragma omp parallel num_threads(2)
  usleep(1000);
  return 0;
}
