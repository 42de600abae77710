// An ordinary OpenCL program. Its first argument names what it does. It asks for no profiling and keeps no
// events unless that is the point.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#define STEP static __attribute__((noinline, noclone)) void
#define CHECK(call) check(call, __LINE__)
#define MAKE(function, ...)                           \
  ({                                                  \
    cl_int error;                                     \
    __auto_type made = function(__VA_ARGS__, &error); \
    CHECK(error);                                     \
    made;                                             \
  })
#define NO_EVENTS 0, NULL, NULL

enum { kItems = 4096, kBytes = kItems * sizeof(float) };

static const char* source =
    "kernel void add(global float* x) { x[get_global_id(0)] += 1; }\n"
    "kernel void tile(global float* x, local float* t) {\n"
    "  size_t i = get_local_id(0) + 8 * get_local_id(1);\n"
    "  t[i] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); x[i] = t[31 - i]; }\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel add;
static cl_mem data;
static float host[kItems];

static void check(cl_int error, int line) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "line %d: error %d\n", line, error);
  _exit(1);
}

static void find_platform(void) {
  const char* wanted = getenv("TEST_OPENCL_PLATFORM") ?: "Portable";
  cl_platform_id all[16];
  cl_uint count = 0;
  clGetPlatformIDs(16, all, &count);
  for (cl_uint i = 0; i < count; ++i) {
    char name[256];
    CHECK(clGetPlatformInfo(all[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (strstr(name, wanted) != NULL) platform = all[i];
  }
  if (platform == NULL) exit(77);
}

static cl_mem buffer(cl_mem_flags flags, size_t bytes) {
  return MAKE(clCreateBuffer, context, flags, bytes, NULL);
}

static cl_kernel kernel_on(const char* name, cl_mem memory) {
  cl_kernel kernel = MAKE(clCreateKernel, program, name);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
  return kernel;
}

STEP set_up(void) {
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
  queue = MAKE(clCreateCommandQueueWithProperties, context, device, NULL);
  program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  data = buffer(CL_MEM_READ_WRITE, kBytes);
  add = kernel_on("add", data);
}

static void launch_after(cl_command_queue on, cl_kernel kernel, cl_event* wait, cl_event* event) {
  const size_t global = kItems, local = 64;
  CHECK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, &local, wait != NULL, wait, event));
}

STEP launch(int count) {
  while (count-- > 0) launch_after(queue, add, NULL, NULL);
}

STEP launch_and_wait(int count) {
  launch(count);
  CHECK(clFinish(queue));
}

STEP upload(void) {
  CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, kBytes, host, NO_EVENTS));
}

STEP download(void) {
  CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, kBytes / 2, host, NO_EVENTS));
  printf("%g\n", host[100]);
}

STEP launch_tiles(void) {
  const size_t global[] = {8, 4}, local[] = {8, 4};
  cl_kernel tile = kernel_on("tile", data);
  CHECK(clSetKernelArg(tile, 1, 2048, NULL));
  CHECK(clEnqueueNDRangeKernel(queue, tile, 2, NULL, global, local, NO_EVENTS));
  CHECK(clReleaseKernel(tile));
}

STEP basic(void) {
  upload();
  launch(100);
  launch_tiles();
  download();
  CHECK(clFinish(queue));
  CHECK(clReleaseMemObject(data));
}

STEP use_buffers(void) {
  const size_t origin[3] = {0}, region[3] = {16, 5, 1};
  cl_mem other = buffer(CL_MEM_READ_WRITE, 1000);
  CHECK(clEnqueueFillBuffer(queue, other, host, 4, 0, 1000, NO_EVENTS));
  CHECK(clEnqueueCopyBuffer(queue, other, data, 0, 0, 600, NO_EVENTS));
  CHECK(
      clEnqueueWriteBufferRect(queue, other, CL_TRUE, origin, origin, region, 32, 0, 64, 0, host, NO_EVENTS));
  CHECK(clEnqueueCopyBufferRect(queue, other, data, origin, origin, region, 32, 0, 64, 0, NO_EVENTS));
  CHECK(
      clEnqueueReadBufferRect(queue, other, CL_TRUE, origin, origin, region, 32, 0, 64, 0, host, NO_EVENTS));
  cl_mem part = MAKE(clCreateSubBuffer, other, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 100});
  CHECK(clRetainMemObject(other));
  CHECK(clReleaseMemObject(other));
  CHECK(clReleaseMemObject(other));
  CHECK(clReleaseMemObject(buffer(CL_MEM_READ_WRITE, 24)));  // while `part` still holds the 1000 bytes
  CHECK(clReleaseMemObject(part));
}

STEP use_pinned(void) {
  cl_mem pinned = buffer(CL_MEM_ALLOC_HOST_PTR, 512);
  char* mapped =
      MAKE(clEnqueueMapBuffer, queue, pinned, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, 512, NO_EVENTS);
  CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, 300, mapped + 100, NO_EVENTS));
  CHECK(clEnqueueUnmapMemObject(queue, pinned, mapped, NO_EVENTS));
  mapped = MAKE(clEnqueueMapBuffer, queue, data, CL_TRUE, CL_MAP_READ, 0, 256, NO_EVENTS);
  CHECK(clEnqueueUnmapMemObject(queue, data, mapped, NO_EVENTS));
  CHECK(clFinish(queue));
  CHECK(clReleaseMemObject(pinned));
}

STEP use_images(void) {
  const size_t origin[3] = {0}, region[3] = {8, 4, 1};
  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
  cl_mem image = MAKE(clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, NULL);
  CHECK(clEnqueueFillImage(queue, image, host, origin, region, NO_EVENTS));
  CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
  CHECK(clEnqueueCopyImageToBuffer(queue, image, data, origin, region, 0, NO_EVENTS));
  CHECK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
  CHECK(clReleaseMemObject(image));
}

STEP use_shared(void) {
  char* shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 2048, 0);
  CHECK(clEnqueueSVMMemFill(queue, shared, host, 4, 2048, NO_EVENTS));
  CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 64, host, 700, NO_EVENTS));
  CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 1024, shared, 500, NO_EVENTS));
  CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, host, shared, 400, NO_EVENTS));
  clSVMFree(context, shared);
}

STEP memory(void) {
  use_buffers();
  use_pinned();
  use_images();
  use_shared();
}

static void* in_thread(void* unused) {
  cl_command_queue own = MAKE(clCreateCommandQueue, context, device, 0);
  cl_kernel kernel = kernel_on("add", buffer(CL_MEM_READ_WRITE, kBytes));
  for (int i = 0; i < 250; ++i) launch_after(own, kernel, NULL, NULL);
  CHECK(clFinish(own));
  return unused;
}

STEP threads(void) {
  pthread_t all[4];
  for (int i = 0; i < 4; ++i) pthread_create(&all[i], NULL, in_thread, NULL);
  for (int i = 0; i < 4; ++i) pthread_join(all[i], NULL);
}

STEP launch_held(cl_command_queue on, cl_event* gate) {
  launch_after(on, add, gate, NULL);
}

STEP out_of_order(void) {
  cl_command_queue any = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = MAKE(clCreateUserEvent, context);
  launch_held(any, &gate);
  launch_after(any, kernel_on("add", buffer(CL_MEM_READ_WRITE, kBytes)), NULL, NULL);
  CHECK(clFlush(any));
  usleep(300000);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(any));
}

STEP unfinished(void) {
  launch_and_wait(3);
  cl_event gate = MAKE(clCreateUserEvent, context);
  launch_held(queue, &gate);
  _exit(0);
}

static void show_queue(cl_command_queue shown) {
  cl_queue_properties list[8] = {0}, bits = 0;
  size_t size = 0;
  CHECK(clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
  cl_int error = clGetCommandQueueInfo(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
  printf("bits %lu, list %d %zu %lu %lu %lu\n", bits, error, size, list[0], list[1], list[2]);

  cl_event gate = MAKE(clCreateUserEvent, context), event;
  cl_uint references = 0;
  cl_ulong start = 0;
  launch_after(shown, add, &gate, &event);
  CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clWaitForEvents(1, &event));
  error = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  printf("references %u, profiling %d\n", references, error);
  CHECK(clReleaseEvent(event));
}

STEP looks(void) {
  const cl_queue_properties plain[] = {CL_QUEUE_PROPERTIES, 0, 0}, empty[] = {0}, wrong[] = {12345, 1, 0};
  show_queue(queue);
  show_queue(MAKE(clCreateCommandQueueWithProperties, context, device, plain));
  show_queue(MAKE(clCreateCommandQueueWithProperties, context, device, empty));
  show_queue(MAKE(clCreateCommandQueue, context, device, 0));
  show_queue(MAKE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE));
  cl_int error = 0;
  clCreateCommandQueueWithProperties(context, device, wrong, &error);
  printf("errors %d", error);
  printf(" %d", clEnqueueNDRangeKernel(queue, add, 0, NULL, NULL, NULL, NO_EVENTS));
  printf(" %d", clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 2 * kBytes, host, NO_EVENTS));
  printf(" %d", clEnqueueReadBufferRect(queue, data, CL_TRUE, NULL, NULL, NULL, 0, 0, 0, 0, host, NO_EVENTS));
  printf(" %d %d %d\n", clFinish(NULL), clWaitForEvents(0, NULL), clReleaseMemObject(NULL));
}

// Prints how long the driver says that each kernel took.
STEP timed(void) {
  cl_command_queue own = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
  for (int i = 0; i < 30; ++i) {
    cl_event event;
    cl_ulong start = 0, end = 0;
    launch_after(own, add, NULL, &event);
    CHECK(clWaitForEvents(1, &event));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(clReleaseEvent(event));
    printf("%lu\n", end - start);
    usleep(10000);
  }
}

STEP paused(void) {
  launch(5);
  wavelens_pause();
  launch(7);
  buffer(CL_MEM_READ_WRITE, 1000);
  wavelens_resume();
  buffer(CL_MEM_READ_WRITE, 24);
  launch_and_wait(11);
}

static long resident_kib(void) {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) abort();
  fclose(file);
  return pages * 4;
}

// Prints the memory in use after each tenth, and then the time of one launch in nanoseconds.
STEP many(int count) {
  const size_t one = 1;
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int i = 1; i <= count; ++i) {
    CHECK(clEnqueueNDRangeKernel(queue, add, 1, NULL, &one, &one, NO_EVENTS));
    if (i % 100 == 0) CHECK(clFinish(queue));
    if (i % (count / 10) == 0) printf("%ld\n", resident_kib());
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%ld\n", ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / count);
}

static void launch_at_exit(void) {
  launch_and_wait(20);
}

STEP end_by(const char* way) {
  launch_and_wait(20);
  if (strcmp(way, "_exit") == 0) _exit(0);
  if (strcmp(way, "exec") == 0) execlp("true", "true", NULL);
  if (strcmp(way, "fork") == 0 && fork() != 0) wait(NULL);
  if (strcmp(way, "kill") == 0) sleep(1), raise(SIGKILL);
}

STEP nap(void) {
  usleep(100000);
}

STEP borrow_memory(void) {
  CHECK(clReleaseMemObject(buffer(CL_MEM_READ_WRITE, 1000000)));
}

static void* lend_a_hand(void* unused) {
  pthread_setname_np(pthread_self(), "helper");
  borrow_memory();
  return unused;
}

// Three steps that each leave the device idle for a nap, with a longer rest after each.
STEP steps(const char* detail) {
  const int pauses = strcmp(detail, "pausing") == 0;
  for (int i = 0; i < 3; ++i) {
    wavelens_region_begin("step");
    upload();
    launch_and_wait(4);
    nap();
    launch_and_wait(1);
    download();
    wavelens_region_end();
    if (pauses) wavelens_pause();
    usleep(200000);
    if (pauses) wavelens_resume();
  }
  pthread_t helper;
  pthread_create(&helper, NULL, lend_a_hand, NULL);
  pthread_join(helper, NULL);
}

int main(int count, char** words) {
  const char *what = words[1], *detail = count > 2 ? words[2] : "";
  find_platform();
  if (strcmp(detail, "in_child") == 0 && fork() != 0) return wait(NULL) < 0;
  if (strcmp(detail, "atexit") == 0) atexit(launch_at_exit);
  set_up();
#define CASE(name) \
  if (strcmp(what, #name) == 0) name
  CASE(basic)();
  CASE(memory)();
  CASE(threads)();
  CASE(out_of_order)();
  CASE(unfinished)();
  CASE(looks)();
  CASE(timed)();
  CASE(paused)();
  CASE(many)(atoi(detail));
  CASE(steps)(detail);
  CASE(end_by)(detail);
  return 0;
}
