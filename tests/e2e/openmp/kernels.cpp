// Kokkos's kernels, regions and copies.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <cstdlib>

// With WITH_CALLBACK it prints its loops itself, and it takes OWN_TOOL as if that were on its command line.
int main(int count, char** words) {
  if (std::getenv("WITH_CALLBACK") != nullptr) {
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
        [](const char* name, uint32_t, uint64_t*) { std::printf("the callback sees %s\n", name); });
  }
  char* own_words[] = {words[0], std::getenv("OWN_TOOL"), nullptr};
  if (own_words[1] != nullptr) {
    count = 2;
    words = own_words;
  }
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
