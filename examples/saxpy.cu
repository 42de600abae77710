// Many small launches between two copies. Build it with: nvcc -O2 -g -arch=native saxpy.cu -o saxpy

#include <cstdio>
#include <vector>

constexpr int kCount = 1 << 22;
constexpr int kSteps = 500;

__global__ void saxpy(float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

float* upload(const std::vector<float>& values) {
  float* on_device = nullptr;
  cudaMalloc(&on_device, kCount * sizeof(float));
  cudaMemcpy(on_device, values.data(), kCount * sizeof(float), cudaMemcpyHostToDevice);
  return on_device;
}

void accumulate(const float* x, float* y) {
  for (int step = 0; step < kSteps; ++step) saxpy<<<kCount / 256, 256>>>(2, x, y);
}

int main() {
  std::vector<float> values(kCount, 1);
  float* x = upload(values);
  float* y = upload(values);
  accumulate(x, y);
  const cudaError_t error = cudaMemcpy(values.data(), y, kCount * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%s: y[0] = %.0f\n", cudaGetErrorString(error), values[0]);
  return error == cudaSuccess ? 0 : 1;
}
