// Kokkos's kernels, regions and copies.
#include <Kokkos_Core.hpp>
#include <cstdio>

int main(int count, char** words) {
  Kokkos::ScopeGuard guard(count, words);
  constexpr int kSize = 1000;
  Kokkos::View<double*> from("from", kSize);
  Kokkos::View<double*> to("to", kSize);
  double sum = 0;
  for (int step = 0; step < 5; ++step) {
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_for("fill", kSize, [=](int i) { from(i) = i; });
    Kokkos::parallel_scan("prefix", kSize, [=](int i, double& before, bool) { before += from(i); });
    Kokkos::deep_copy(to, from);
    Kokkos::parallel_reduce(
        "sum", kSize, [=](int i, double& part) { part += to(i); }, sum);
    Kokkos::Profiling::popRegion();
  }
  std::printf("%.0f\n", sum);
}
