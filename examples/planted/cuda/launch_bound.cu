// Launches a tiny kernel for each step. The twin replays a graph of a thousand of them.
#include "device.cuh"

constexpr int kSteps = 1000;
constexpr int kRepeats = 150;

__global__ void advance(float* state) {
  state[threadIdx.x] += 1;
}

void take_steps(float* state, cudaStream_t stream) {
  for (int step = 0; step < kSteps; ++step) advance<<<1, kThreads, 0, stream>>>(state);  // planted
}

int main(int argc, char** argv) {
  float* state = device_array<float>(kThreads);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t steps = nullptr;
  CHECK(cudaStreamCreate(&stream));
  if (is_fixed(argc, argv)) {
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    take_steps(state, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&steps, graph, 0));
  }
  const Stopwatch stopwatch;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    if (steps == nullptr) take_steps(state, stream);
    if (steps != nullptr) CHECK(cudaGraphLaunch(steps, stream));
  }
}
