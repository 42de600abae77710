// Known numbers of launches from known places. The argument chooses what is done and how the process ends.

#include <cuda_profiler_api.h>
#include <signal.h>
#include <unistd.h>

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

KEPT void capture_wait(cudaStream_t stream) {
  wait_for<<<1, 1, 0, stream>>>(1000);
  cudaGetLastError();
}

KEPT cudaGraphExec_t capture_graph(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 2; ++i) empty<<<3, 64, 0, stream>>>();
  capture_wait(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphDestroy(graph);
  return runnable;
}

KEPT void replay_graph(cudaGraphExec_t graph, cudaStream_t stream) {
  for (int i = 0; i < 10; ++i) cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
}

KEPT void timed_kernel() {
  wait_for<<<1, 1>>>(20'000'000);
  cudaDeviceSynchronize();
}

// Keeps two kernels of 10 ms in flight, so that there is never a moment when all have finished.
KEPT void keep_busy(int count) {
  cudaEvent_t done[2];
  for (cudaEvent_t& event : done) cudaEventCreate(&event);
  for (int i = 0; i < count; ++i) {
    wait_for<<<1, 1>>>(10'000'000);
    cudaEventRecord(done[i % 2]);
    if (i > 0) cudaEventSynchronize(done[1 - i % 2]);
  }
}

KEPT void rest() {
  cudaDeviceSynchronize();
  usleep(300'000);
  cudaGetLastError();
}

KEPT void only_in_window(cudaStream_t stream) {
  const cudaGraphExec_t graph = capture_graph(stream);
  cudaProfilerStart();
  replay_graph(graph, stream);
  launch_empty(7, stream);
  cudaProfilerStop();
  launch_empty(100, stream);
  usleep(500'000);
  cudaProfilerStart();
  launch_empty(5, stream);
}

int main(int, char** arguments) {
  const std::string mode = arguments[1];
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  if (mode != "kill in queue") launch_empty(100, nullptr);
  if (mode == "flood") launch_empty(300'000, nullptr);
  if (mode == "mixed") {
    std::thread(on_worker).join();
    replay_graph(capture_graph(stream), stream);
    timed_kernel();
  }
  if (mode == "busy") {
    keep_busy(100);
    rest();
    keep_busy(100);
    cudaDeviceSynchronize();
  }
  if (mode == "window") {
    usleep(500'000);  // long enough for tracing to be turned off
    only_in_window(stream);
  }
  if (mode == "kill in queue") {
    for (int i = 0; i < 100; ++i) wait_for<<<1, 1>>>(50'000'000);
    usleep(2'500'000);
    raise(SIGKILL);
  }
  if (mode == "_exit") _exit(0);
  if (mode == "exec") execlp("true", "true", nullptr);
  if (mode == "kill") {
    keep_busy(250);
    raise(SIGKILL);
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
