// Each step has a parallel solver, and a boundary update that one thread does alone. The twin shares that
// too.
#include "planted.h"

enum { kSteps = 10, kCells = 1000 };

static uint64_t cells[kCells];

static void solve(void) {
#pragma omp parallel for schedule(dynamic, 10) num_threads(2)
  for (int i = 0; i < kCells; ++i) {
    uint64_t value = cells[i];
    STIR(value, 12000);
    cells[i] = value;
  }
}

static void update_boundary(void) {
  for (int i = 0; i < kCells; ++i) {
    uint64_t value = cells[i] + i;
    STIR(value, 25000);  // planted
    cells[i] = value;
  }
}

static void update_boundary_together(void) {
#pragma omp parallel for schedule(dynamic, 10) num_threads(2)
  for (int i = 0; i < kCells; ++i) {
    uint64_t value = cells[i] + i;
    STIR(value, 25000);
    cells[i] = value;
  }
}

int main(int argc, char** argv) {
  for (int step = 0; step < kSteps; ++step) {
    solve();
    is_fixed(argc, argv) ? update_boundary_together() : update_boundary();
  }
  return finish(cells[kCells - 1]);
}
