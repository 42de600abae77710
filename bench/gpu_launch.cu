// Launches empty kernels. Its arguments are two FIFOs, as turns.py describes, or the number of launches.

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>

__global__ void empty() {}

double seconds_for_each(long count) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) empty<<<1, 32>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

int main(int count, char** arguments) {
  if (count == 2) return seconds_for_each(std::atol(arguments[1])) > 0 ? 0 : 1;
  std::ifstream asks(arguments[1]);
  std::ofstream answers(arguments[2]);
  answers << seconds_for_each(30'000) << std::endl;
  for (std::string line; std::getline(asks, line);) {
    seconds_for_each(1'500);
    answers << seconds_for_each(10'000) << std::endl;
  }
}
