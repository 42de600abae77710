// Built with a default stream for each thread. One thread's kernel spins until the input ends, and meanwhile
// another thread waits for its own default stream with success.

#include <cstdio>
#include <thread>

extern "C" __global__ void spinning(const volatile int* is_over) {
  while (*is_over == 0) continue;
}

extern "C" __global__ void healthy() {}

bool launch_and_wait() {
  healthy<<<1, 1>>>();
  return cudaStreamSynchronize(nullptr) == cudaSuccess;
}

int main() {
  int* is_over = nullptr;
  cudaHostAlloc(&is_over, sizeof *is_over, cudaHostAllocMapped);
  *is_over = 0;
  bool is_well = launch_and_wait();  // to load it later would wait for the spinning
  spinning<<<1, 1>>>(is_over);
  std::thread([&] { is_well &= launch_and_wait(); }).join();
  std::puts("spinning");
  std::fflush(stdout);
  while (std::getchar() != EOF) continue;
  *static_cast<volatile int*>(is_over) = 1;
  return is_well && cudaDeviceSynchronize() == cudaSuccess ? 0 : 7;
}
