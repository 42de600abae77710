// An ordinary Level Zero program. Its first argument names what it does.

#define _GNU_SOURCE
#include <level_zero/ze_api.h>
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
#define MAKE(Type, function, ...)        \
  ({                                     \
    Type made;                           \
    CHECK(function(__VA_ARGS__, &made)); \
    made;                                \
  })
#define NO_EVENTS NULL, 0, NULL

typedef ze_command_list_handle_t List;
typedef ze_event_handle_t Event;

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_queue_handle_t queue;
static ze_kernel_handle_t kernel;
static List immediate;
static const ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
static const ze_host_mem_alloc_desc_t on_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
static const ze_command_queue_desc_t computing = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};

static void check(ze_result_t result, int line) {
  if (result == ZE_RESULT_SUCCESS) return;
  fprintf(stderr, "line %d: error %x\n", line, result);
  _exit(1);
}

static List new_immediate(void) {
  return MAKE(List, zeCommandListCreateImmediate, context, device, &computing);
}

static List new_list(void) {
  return MAKE(List, zeCommandListCreate, context, device,
              &(ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC});
}

static Event new_event(ze_event_pool_flags_t flags, const void* extension) {
  const ze_event_pool_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, extension,
                                     flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
  ze_event_pool_handle_t pool = MAKE(ze_event_pool_handle_t, zeEventPoolCreate, context, &desc, 0, NULL);
  return MAKE(Event, zeEventCreate, pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC});
}

STEP set_up(void) {
  uint32_t one = 1;
  ze_driver_handle_t driver = MAKE(ze_driver_handle_t, zeDriverGet, &one);
  device = MAKE(ze_device_handle_t, zeDeviceGet, driver, &one);
  context = MAKE(ze_context_handle_t, zeContextCreate, driver,
                 &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC});
  queue = MAKE(ze_command_queue_handle_t, zeCommandQueueCreate, context, device, &computing);
  immediate = new_immediate();
  const ze_module_desc_t code = {ZE_STRUCTURE_TYPE_MODULE_DESC, NULL, ZE_MODULE_FORMAT_IL_SPIRV, 5,
                                 (uint8_t*)"12345"};
  ze_module_handle_t module;
  CHECK(zeModuleCreate(context, device, &code, &module, NULL));
  const ze_kernel_desc_t name = {ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "add"};
  kernel = MAKE(ze_kernel_handle_t, zeKernelCreate, module, &name);
  CHECK(zeKernelSetGroupSize(kernel, 32, 2, 1));
}

// It takes 5 microseconds for each group.
STEP launch(List list, uint32_t groups, Event signal, Event wait) {
  CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){groups, 3, 1}, signal, wait != NULL,
                                        &wait));
}

STEP wait_for(Event event) {
  CHECK(zeEventHostSynchronize(event, UINT64_MAX));
}

STEP drain(List list) {
  static __thread Event done;
  if (done == NULL) done = new_event(0, NULL);
  CHECK(zeCommandListAppendBarrier(list, done, 0, NULL));
  wait_for(done);
  CHECK(zeEventHostReset(done));
}

STEP launch_and_wait(int count) {
  while (count-- > 0) launch(immediate, 2, NULL, NULL);
  drain(immediate);
}

STEP copy_about(char* memory, char* pinned, char* shared) {
  static char pageable[4096] = "carried";
  const ze_copy_region_t region = {.width = 16, .height = 5};
  CHECK(zeCommandListAppendMemoryCopy(immediate, memory, pageable, 4096, NO_EVENTS));
  CHECK(zeCommandListAppendMemoryCopy(immediate, shared, memory, 600, NO_EVENTS));
  CHECK(zeCommandListAppendMemoryCopy(immediate, pinned + 8, shared, 500, NO_EVENTS));
  CHECK(zeCommandListAppendMemoryCopy(immediate, pageable + 100, pinned, 400, NO_EVENTS));
  CHECK(zeCommandListAppendMemoryCopyRegion(immediate, memory, &region, 64, 0, pinned, &region, 64, 0,
                                            NO_EVENTS));
  CHECK(zeCommandListAppendMemoryFill(immediate, memory, "ab", 2, 1000, NO_EVENTS));

  const ze_image_desc_t shape = {ZE_STRUCTURE_TYPE_IMAGE_DESC, .type = ZE_IMAGE_TYPE_2D,
                                 .format.layout = ZE_IMAGE_FORMAT_LAYOUT_16_16, .width = 16, .height = 8};
  ze_image_handle_t image = MAKE(ze_image_handle_t, zeImageCreate, context, device, &shape);
  CHECK(zeCommandListAppendImageCopyFromMemory(immediate, image, pageable, NULL, NO_EVENTS));
  CHECK(zeCommandListAppendImageCopyToMemory(immediate, pinned, image, &(ze_image_region_t){0, 0, 0, 4, 2, 1},
                                             NO_EVENTS));
  drain(immediate);
  CHECK(zeImageDestroy(image));
  puts(pageable + 108);
}

STEP basic(void) {
  void* memory = MAKE(void*, zeMemAllocDevice, context, &on_device, 4096, 8, device);
  void* pinned = MAKE(void*, zeMemAllocHost, context, &on_host, 1024, 8);
  void* shared = MAKE(void*, zeMemAllocShared, context, &on_device, &on_host, 2048, 8, NULL);
  copy_about(memory, pinned, shared);
  launch_and_wait(300);
  printf("%x", zeCommandListAppendLaunchKernel(immediate, kernel, NULL, NO_EVENTS));
  printf(" %x\n", zeMemAllocHost(context, &on_host, 0, 8, &(void*){NULL}));
  CHECK(zeMemFree(context, memory));
  CHECK(zeMemFree(context, pinned));
  CHECK(zeMemFree(context, shared));
}

STEP execute(List list) {
  CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
}

STEP synchronize(void) {
  CHECK(zeCommandQueueSynchronize(queue, UINT64_MAX));
}

STEP describe_step(List list) {
  launch(list, 10, NULL, NULL);
  launch(list, 20, NULL, NULL);
  CHECK(zeCommandListClose(list));
}

STEP warm_up(List list) {
  execute(list);
  synchronize();
}

STEP iterate(List list) {
  for (int i = 0; i < 5; ++i) execute(list);
  synchronize();
}

// It ends by destroying all that it made, which the driver allows only if the probe does the same.
STEP replays(void) {
  List list = new_list();
  describe_step(list);
  warm_up(list);
  iterate(list);
  CHECK(zeCommandListReset(list));
  launch(list, 30, NULL, NULL);
  printf("%x\n", zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
  CHECK(zeCommandListClose(list));
  warm_up(list);
  CHECK(zeCommandListDestroy(list));
  CHECK(zeContextDestroy(context));
}

STEP reset_by_host(Event event) {
  for (uint32_t groups = 1; groups <= 5; ++groups) {
    launch(immediate, groups, event, NULL);
    wait_for(event);
    CHECK(groups == 5 ? zeEventDestroy(event) : zeEventHostReset(event));
  }
}

STEP reset_by_device(Event event) {
  Event gate = new_event(0, NULL);
  for (uint32_t groups = 1; groups <= 5; ++groups) {
    launch(immediate, groups, event, gate);
    if (groups < 5) CHECK(zeCommandListAppendEventReset(immediate, event));
  }
  CHECK(zeEventHostSignal(gate));
  drain(immediate);
  CHECK(zeEventDestroy(event));
}

STEP reset_in_list(Event event) {
  List list = new_list();
  for (uint32_t groups = 1; groups <= 2; ++groups) {
    launch(list, groups, event, NULL);
    CHECK(zeCommandListAppendEventReset(list, event));
  }
  CHECK(zeCommandListClose(list));
  iterate(list);
}

// For longer than the probe's interval, the event still shows the first execution.
STEP reset_late(Event event) {
  List list = new_list();
  Event gate = new_event(0, NULL);
  CHECK(zeCommandListAppendBarrier(list, NULL, 1, &gate));
  CHECK(zeCommandListAppendEventReset(list, event));
  launch(list, 7, event, NULL);
  CHECK(zeCommandListClose(list));
  for (int i = 0; i < 2; ++i) {
    execute(list);
    usleep(i * 250000);
    CHECK(zeEventHostSignal(gate));
    synchronize();
    CHECK(zeEventHostReset(gate));
  }
}

STEP shared_with_others(Event event) {
  reset_by_host(event);
}

STEP timed_by_program(Event event) {
  launch(immediate, 9, event, NULL);
  wait_for(event);
  ze_kernel_timestamp_result_t times = MAKE(ze_kernel_timestamp_result_t, zeEventQueryKernelTimestamp, event);
  printf("%lu\n", (times.global.kernelEnd - times.global.kernelStart) & 0xFFFFF);
}

STEP events(void) {
  const uint64_t counter_based[3] = {0x00020014};
  reset_by_host(new_event(0, NULL));
  reset_by_device(new_event(0, NULL));
  reset_in_list(new_event(0, NULL));
  reset_late(new_event(0, NULL));
  shared_with_others(new_event(ZE_EVENT_POOL_FLAG_IPC, NULL));
  timed_by_program(new_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, NULL));
  timed_by_program(new_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, counter_based));
}

STEP overlapping(void) {
  List list = new_list();
  Event gate = new_event(0, NULL);
  launch(list, 1, NULL, gate);
  CHECK(zeCommandListClose(list));
  for (int i = 0; i < 3; ++i) execute(list);
  CHECK(zeEventHostSignal(gate));
  synchronize();
}

// Prints when each kernel truly began, and then the time just before each of some calls.
STEP clocks(void) {
  static int64_t times[40], *next = times, **log = &next;
  CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof log, &log));
  for (int i = 0; i < 30; ++i) launch(immediate, 4000, NULL, NULL);
  drain(immediate);
  for (struct timespec now; next < times + 40; *next++ = now.tv_sec * 1000000000 + now.tv_nsec) {
    clock_gettime(CLOCK_MONOTONIC, &now);
    synchronize();
  }
  for (int i = 0; i < 40; ++i) printf("%ld\n", times[i]);
}

static void* in_thread(void* unused) {
  List own = new_immediate();
  for (int i = 0; i < 250; ++i) launch(own, 1, NULL, NULL);
  drain(own);
  return unused;
}

STEP threads(void) {
  pthread_t all[4];
  for (int i = 0; i < 4; ++i) pthread_create(&all[i], NULL, in_thread, NULL);
  for (int i = 0; i < 4; ++i) pthread_join(all[i], NULL);
}

STEP paused(void) {
  List list = new_list();
  wavelens_pause();
  launch_and_wait(7);
  describe_step(list);
  warm_up(list);
  wavelens_resume();
  iterate(list);
}

// Prints the pages in use after each tenth.
STEP many(int count) {
  for (int i = 1; i <= count / 100; ++i) {
    launch_and_wait(100);
    long pages = 0;
    FILE* file = i % (count / 1000) == 0 ? fopen("/proc/self/statm", "r") : NULL;
    if (file != NULL && fscanf(file, "%*d %ld", &pages) == 1) printf("%ld\n", pages), fclose(file);
  }
}

static void launch_at_exit(void) {
  launch_and_wait(20);
}

STEP end_while_held(const char* way) {
  ze_event_handle_t gate = new_event(0, NULL);
  launch(immediate, 1, NULL, gate);
  launch(immediate, 1, NULL, NULL);
  if (strstr(way, "failed exec")) execl("/", "/", NULL);
  if (strstr(way, "then exec")) execlp("true", "true", NULL);
  if (strstr(way, "then kill")) sleep(1), raise(SIGKILL);
  CHECK(zeEventHostSignal(gate));
  launch_and_wait(1);
}

STEP end_by(const char* way) {
  launch_and_wait(20);
  if (strcmp(way, "unfinished") == 0) launch(immediate, 1, NULL, new_event(0, NULL));
  if (strstr(way, "held") == way) end_while_held(way);
  if (strcmp(way, "_exit") == 0) _exit(0);
  if (strcmp(way, "exec") == 0) execlp("true", "true", NULL);
  if (strcmp(way, "fork") == 0 && fork() != 0) wait(NULL);
  if (strcmp(way, "kill") == 0) sleep(1), raise(SIGKILL);
}

int main(int count, char** words) {
  const char *what = words[1], *detail = count > 2 ? words[2] : "";
  if (strcmp(detail, "atexit") == 0) atexit(launch_at_exit);
  CHECK(zeInit(0));
  if (strcmp(detail, "in_child") == 0 && fork() != 0) return wait(NULL) < 0;
  set_up();
  if (strcmp(detail, "atexit") == 0) atexit(launch_at_exit);  // one handler on each side of the probe's
#define CASE(name) \
  if (strcmp(what, #name) == 0) name
  CASE(basic)();
  CASE(replays)();
  CASE(events)();
  CASE(overlapping)();
  CASE(clocks)();
  CASE(threads)();
  CASE(paused)();
  CASE(many)(atoi(detail));
  CASE(end_by)(detail);
  return 0;
}
