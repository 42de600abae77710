// Known numbers of launches from known places. The argument chooses what is done and how the process ends.

#include <signal.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

#define KEPT extern "C" __attribute__((noinline))

__global__ void empty() {}

__global__ void wait_for(unsigned long long nanoseconds) {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  while (now < start + nanoseconds) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
}

KEPT void launch_empty(int count, cudaStream_t stream) {
  for (int i = 0; i < count; ++i) empty<<<3, 64, 0, stream>>>();
  cudaStreamSynchronize(stream);
}

KEPT void on_worker() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  launch_empty(200, stream);
  cudaStreamDestroy(stream);
}

KEPT void replay_graph() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 3; ++i) empty<<<3, 64, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  for (int i = 0; i < 10; ++i) cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
}

KEPT void timed_kernel() {
  wait_for<<<1, 1>>>(20'000'000);
  cudaDeviceSynchronize();
}

int main(int, char** arguments) {
  const std::string mode = arguments[1];
  launch_empty(100, nullptr);
  if (mode == "flood") {
    const auto start = std::chrono::steady_clock::now();
    launch_empty(1'000'000, nullptr);
    std::printf("%.2f us a launch\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  if (mode == "mixed") {
    std::thread(on_worker).join();
    replay_graph();
    timed_kernel();
  }
  if (mode == "_exit") _exit(0);
  if (mode == "exec") execlp("true", "true", nullptr);
  if (mode == "kill") {
    sleep(1);
    raise(SIGKILL);
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
