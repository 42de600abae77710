// Prints the time of one empty region, and of the two clock reads that any region needs.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <vector>
#include <wavelens/wavelens.hpp>

#include "base/ticks.hpp"

namespace {

constexpr int kBurst = 2000;  // few enough for the ring
constexpr int kBursts = 60;
constexpr int kSustained = 1'000'000;

// The empty statement makes each turn load anew what a real program's would.
template <class Body>
[[gnu::noinline]] double ns_for_each(int count, Body body) {
  const int64_t start = wavelens::monotonic_ns();
  for (int i = 0; i < count; ++i) {
    body();
    asm volatile("" : : : "memory");
  }
  return static_cast<double>(wavelens::monotonic_ns() - start) / count;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

template <class Clock>
void read_twice(Clock clock) {
  asm volatile("" : : "r"(clock()));
  asm volatile("" : : "r"(clock()));
}

}  // namespace

int main() {
  const auto region = [] {
    WAVELENS_REGION("solver step");
    asm volatile("" : : : "memory");
  };
  std::vector<double> regions;
  std::vector<double> ticks;
  std::vector<double> clocks;
  for (int burst = 0; burst < kBursts; ++burst) {
    usleep(10'000);  // for the recorder to empty the ring
    clocks.push_back(ns_for_each(kBurst, [] { read_twice(wavelens::monotonic_ns); }));
    ticks.push_back(
        ns_for_each(kBurst, [] { read_twice([] { return read_ticks(wavelens::TickSource::kProcessor); }); }));
    regions.push_back(ns_for_each(kBurst, region));
  }
  std::printf("{\"region\": %f, \"ticks\": %f, \"clock_gettime\": %f, \"sustained\": %f, \"count\": %d}\n",
              median(regions), median(ticks), median(clocks), ns_for_each(kSustained, region),
              kBurst * kBursts + kSustained);
}
