// Ten rounds of an upload, two kernels and a download.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#define FRAME __attribute__((noinline))

enum { kPixels = 1 << 20 };
static float image[kPixels];
static cl_command_queue queue;
static const char* source =
    "kernel void blur(global float* p) { size_t i = get_global_id(0); for (int k = 0; k < 20; ++k) "
    "p[i] = (p[i] + p[i ^ 1]) / 2; }"
    "kernel void brighten(global float* p) { p[get_global_id(0)] += 1; }";

FRAME static int launch(cl_kernel kernel, cl_mem pixels) {
  const size_t size = kPixels;
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &pixels);
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL) != CL_SUCCESS;
}

FRAME static int filter(cl_kernel blur, cl_kernel brighten, cl_mem pixels) {
  clEnqueueWriteBuffer(queue, pixels, CL_TRUE, 0, sizeof image, image, 0, NULL, NULL);
  int failures = launch(blur, pixels);
  failures += launch(brighten, pixels);
  clEnqueueReadBuffer(queue, pixels, CL_TRUE, 0, sizeof image, image, 0, NULL, NULL);
  return failures;
}

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel blur = clCreateKernel(program, "blur", NULL);
  cl_kernel brighten = clCreateKernel(program, "brighten", NULL);
  cl_mem pixels = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof image, NULL, NULL);
  int failures = 0;
  for (int round = 0; round < 10; ++round) failures += filter(blur, brighten, pixels);
  return failures;
}
