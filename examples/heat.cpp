// Heat spreading over a plate, with two flaws for a profile to find: the stencil walks the grid against its
// layout in memory, and the check for convergence calls pow for every cell.

#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>

namespace {

constexpr size_t kSide = 1024;
constexpr int kSteps = 60;

struct Plate {
  std::vector<double> cells = std::vector<double>(kSide * kSide);
  double& at(size_t row, size_t column) { return cells[row * kSide + column]; }
};

[[gnu::noinline]] void diffuse(Plate& from, Plate& to) {
  for (size_t column = 1; column + 1 < kSide; ++column) {
    for (size_t row = 1; row + 1 < kSide; ++row) {
      const double vertical = from.at(row - 1, column) + from.at(row + 1, column);
      const double horizontal = from.at(row, column - 1) + from.at(row, column + 1);
      to.at(row, column) = (vertical + horizontal) / 4;
    }
  }
}

[[gnu::noinline]] double change(const Plate& before, const Plate& after, double power) {
  double sum = 0;
  for (size_t i = 0; i < before.cells.size(); ++i)
    sum += std::pow(std::fabs(after.cells[i] - before.cells[i]), power);
  return std::pow(sum, 1 / power);
}

[[gnu::noinline]] void simulate(double edge_temperature) {
  Plate current;
  for (size_t column = 0; column < kSide; ++column) current.at(0, column) = edge_temperature;
  Plate next = current;
  double last_change = 0;
  for (int step = 0; step < kSteps; ++step) {
    diffuse(current, next);
    last_change = change(current, next, 3);
    std::swap(current, next);
  }
  std::printf("edge at %.0f: the last step changed the plate by %.3f\n", edge_temperature, last_change);
}

}  // namespace

int main() {
  std::thread hot(simulate, 400);
  simulate(100);
  hot.join();
}
