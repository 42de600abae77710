// The recording begins in the middle of a region, and pauses for a serial section.
#include <wavelens/wavelens.h>

#include "../../hazards/programs/hazard.h"

WORK(after_resume)

int main(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp single
    wavelens_resume();
    after_resume();
  }
  usleep(100000);
  wavelens_pause();
  for (int i = 0; i < 10; ++i) {
#pragma omp parallel num_threads(2)
    count_to(1);
    usleep(100000);
  }
  wavelens_resume();
  return 0;
}
