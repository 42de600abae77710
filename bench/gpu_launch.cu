// Launches an empty kernel as often as the second argument says, and writes to the file named first the
// median microseconds that one took.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <vector>

__global__ void empty() {}

int main(int, char** arguments) {
  constexpr int kRound = 10'000;
  std::vector<double> times;
  for (long done = 0; done < std::atol(arguments[2]); done += kRound) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRound; ++i) empty<<<1, 32>>>();
    cudaDeviceSynchronize();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::ofstream(arguments[1]) << times[times.size() / 2] / kRound;
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
