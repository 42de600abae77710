// One OpenCL device, with a buffer and a kernel that stirs it.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdlib.h>

#include "../planted.h"

#define CHECK(call)                                          \
  do {                                                       \
    const cl_int status = (call);                            \
    if (status != CL_SUCCESS) {                              \
      fprintf(stderr, "%s failed with %d\n", #call, status); \
      exit(1);                                               \
    }                                                        \
  } while (0)

struct Device {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_mem buffer;
};

static const size_t kOneItem = 1;

// A launch then takes that many rounds, on the buffer's first number.
static inline void set_rounds(const struct Device* device, cl_long rounds) {
  CHECK(clSetKernelArg(device->kernel, 1, sizeof rounds, &rounds));
}

static inline cl_int launch(const struct Device* device) {
  return clEnqueueNDRangeKernel(device->queue, device->kernel, 1, NULL, &kOneItem, &kOneItem, 0, NULL, NULL);
}

static inline struct Device open_device(size_t bytes) {
  const char* source =
      "kernel void stir(global ulong* data, long rounds) {"
      "  ulong value = data[0];"
      "  while (rounds-- > 0) value = (value ^ (value >> 31)) * 0x9E3779B97F4A7C15UL + 1;"
      "  data[0] = value;"
      "}";
  cl_platform_id platform;
  cl_device_id id;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL));
  cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &id, "", NULL, NULL));
  const struct Device device = {clCreateCommandQueueWithProperties(context, id, NULL, NULL),
                                clCreateKernel(program, "stir", NULL),
                                clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL)};
  const cl_ulong zero = 0;
  CHECK(clSetKernelArg(device.kernel, 0, sizeof(cl_mem), &device.buffer));
  CHECK(clEnqueueFillBuffer(device.queue, device.buffer, &zero, sizeof zero, 0, bytes, 0, NULL, NULL));
  return device;
}

static inline uint64_t first_number(const struct Device* device) {
  uint64_t number = 0;
  CHECK(
      clEnqueueReadBuffer(device->queue, device->buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL, NULL));
  return number;
}
