// A Level Zero driver with one device, for the real loader to load. It aborts where the specification says
// that the application "must" and the caller does not. A kernel takes 100 cycles for each group along x.

#include "engine.h"
#include "metrics.h"

#define OK ZE_RESULT_SUCCESS
#define NEW(Type, ...) memcpy(malloc(sizeof(Type)), &(Type){__VA_ARGS__}, sizeof(Type))
#define EVENTS Event *signal, uint32_t count, Event **waits
#define APPEND(...) append(list, (Op){__VA_ARGS__}, signal, count, waits)

static struct Block {
  char* start;
  size_t bytes;
  ze_memory_type_t type;
} blocks[256];
static int the_driver, the_device;

static int init(ze_init_flags_t flags) {
  if (epoch == 0) epoch = now_ns();
  return OK;
}

static int give_one(uint32_t* count, void** out, void* handle) {
  if (*count != 0 && out != NULL) *out = handle;
  *count = 1;
  return OK;
}

static int get_drivers(uint32_t* count, void** out) {
  return give_one(count, out, &the_driver);
}

static int get_devices(void* driver, uint32_t* count, void** out) {
  return give_one(count, out, &the_device);
}

static int succeed(void) {
  return OK;
}

static int get_properties(void* device, ze_device_properties_t* out) {
  const bool is_in_hertz = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 && !getenv("OLD_DRIVER");
  *out = (ze_device_properties_t){out->stype,
                                  out->pNext,
                                  ZE_DEVICE_TYPE_GPU,
                                  0x8086,
                                  .numThreadsPerEU = 8,
                                  .numEUsPerSubslice = 8,
                                  .timerResolution = is_in_hertz ? kHertz : 1000000000 / kHertz,
                                  .timestampValidBits = kGlobalBits,
                                  .kernelTimestampValidBits = kKernelBits,
                                  .name = "Test GPU"};
  return OK;
}

static int get_compute_properties(void* device, ze_device_compute_properties_t* out) {
  out->maxSharedLocalMemory = 65536;
  return OK;
}

static int get_address(void* device, ze_pci_ext_properties_t* out) {
  out->address = (ze_pci_address_ext_t){0, 0x3A, 0, 0};
  return getenv("OLD_DRIVER") ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : OK;
}

static int get_groups(void* device, uint32_t* count, ze_command_queue_group_properties_t* out) {
  if (*count >= 2) out[0].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, out[1].flags = 2;
  *count = 2;
  return OK;
}

static int get_time(void* device, uint64_t* host, uint64_t* stamp) {
  const int64_t now = now_ns();
  *host = getenv("OLD_DRIVER") ? 12345 : now;
  *stamp = cycles_at(now) & ((1ULL << kGlobalBits) - 1);
  return OK;
}

static int create_context(void* driver, const void* desc, Context** out) {
  *out = NEW(Context, true);
  return OK;
}

static int destroy_context(Context* context) {
  LOCKED;
  REQUIRE(context->is_live && context->children == 0);
  return context->is_live = false;
}

static int allocate(Context* context, ze_memory_type_t type, size_t bytes, void** out) {
  LOCKED;
  REQUIRE(context->is_live);
  if (bytes == 0) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  struct Block* block = blocks;
  while (block->start != NULL) REQUIRE(++block < blocks + 256);
  *block = (struct Block){*out = calloc(1, bytes), bytes, type};
  ++context->children;
  return OK;
}

static int allocate_host(Context* context, void* desc, size_t bytes, size_t alignment, void** out) {
  return allocate(context, ZE_MEMORY_TYPE_HOST, bytes, out);
}

static int allocate_device(Context* context, void* desc, size_t bytes, size_t alignment, void* device,
                           void** out) {
  return allocate(context, ZE_MEMORY_TYPE_DEVICE, bytes, out);
}

static int allocate_shared(Context* context, void* a, void* b, size_t bytes, size_t alignment, void* device,
                           void** out) {
  return allocate(context, ZE_MEMORY_TYPE_SHARED, bytes, out);
}

static struct Block* block_at(const char* address) {
  for (struct Block* block = blocks; block < blocks + 256; ++block) {
    if ((size_t)(address - block->start) < block->bytes) return block;
  }
  return NULL;
}

static int free_memory(Context* context, void* start) {
  LOCKED;
  REQUIRE(context->is_live && block_at(start) != NULL);
  *block_at(start) = (struct Block){0};
  --context->children;
  return OK;
}

static int describe_memory(Context* context, void* address, ze_memory_allocation_properties_t* out,
                           void** device) {
  LOCKED;
  out->type = block_at(address) == NULL ? ZE_MEMORY_TYPE_UNKNOWN : block_at(address)->type;
  if (device != NULL) *device = out->type == ZE_MEMORY_TYPE_DEVICE ? &the_device : NULL;
  return OK;
}

static int create_image(Context* context, void* device, void* desc, void** out) {
  *out = malloc(1);
  return OK;
}

static int create_kernel(void* module, void* desc, Kernel** out) {
  *out = NEW(Kernel, NULL);
  return OK;
}

static int set_argument(Kernel* kernel, uint32_t index, size_t size, int64_t*** value) {
  kernel->log = *value;
  return OK;
}

static int describe_kernel(Kernel* kernel, ze_kernel_properties_t* out) {
  out->maxSubgroupSize = 16, out->localMemSize = 12000, out->privateMemSize = 48;
  return OK;
}

static int create_pool(Context* context, const ze_event_pool_desc_t* desc, uint32_t count, void* devices,
                       Pool** out) {
  LOCKED;
  REQUIRE(context->is_live && desc->count != 0);
  REQUIRE(!(desc->flags & ZE_EVENT_POOL_FLAG_IPC) || !(desc->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP));
  *out = NEW(Pool, true, context, *desc, 0, calloc(desc->count, 1));
  ++context->children;
  return OK;
}

static int destroy_pool(Pool* pool) {
  LOCKED;
  REQUIRE(pool->is_live && pool->children == 0);
  --pool->context->children;
  return pool->is_live = false;
}

static int create_event(Pool* pool, const ze_event_desc_t* desc, Event** out) {
  LOCKED;
  REQUIRE(pool->is_live && desc->index < pool->desc.count && !pool->is_taken[desc->index]);
  pool->is_taken[desc->index] = ++pool->children;
  *out = NEW(Event, true, false, pool, desc->index);
  return OK;
}

static int destroy_event(Event* event) {
  LOCKED;
  REQUIRE(event->is_live && event->signals_due == 0);
  --event->pool->children;
  return event->is_live = event->pool->is_taken[event->index] = false;
}

static int signal_event(Event* event) {
  LOCKED;
  event->is_signalled = true;
  return OK;
}

static int reset_event(Event* event) {
  LOCKED;
  REQUIRE(event->is_live && event->signals_due == 0);
  finish(&(Op){.reset = event}, 0);
  return OK;
}

static int wait_for_event(Event* event, uint64_t timeout) {
  LOCKED;
  REQUIRE(event->is_live && (event->pool->desc.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE));
  while (!event->is_signalled && timeout != 0) pthread_cond_wait(&changed, &lock);
  return event->is_signalled ? OK : ZE_RESULT_NOT_READY;
}

static int query_event(Event* event) {
  return wait_for_event(event, 0);
}

static int query_stamps(Event* event, ze_kernel_timestamp_result_t* out) {
  LOCKED;
  REQUIRE(event->is_live && (event->pool->desc.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP));
  if (event->is_signalled) *out = event->stamps;
  return event->is_signalled ? OK : ZE_RESULT_NOT_READY;
}

static int create_list(Context* context, void* device, const ze_command_list_desc_t* desc, Engine** out) {
  *out = NEW(Engine, true, false, false, context, desc->commandQueueGroupOrdinal);
  return OK;
}

static int create_queue(Context* context, void* device, const ze_command_queue_desc_t* desc, Engine** out) {
  pthread_t thread;
  *out = NEW(Engine, true, true, false, context, desc->ordinal);
  return pthread_create(&thread, NULL, run_engine, *out) || pthread_detach(thread);
}

static int wait_for_queue(Engine* queue, uint64_t timeout) {
  LOCKED;
  while (queue->is_immediate && queue->first != NULL) pthread_cond_wait(&changed, &lock);
  return OK;
}

static int destroy_engine(Engine* engine) {
  wait_for_queue(engine, UINT64_MAX);
  LOCKED;
  return engine->is_live = false;
}

static int close_list(Engine* list) {
  list->is_closed = true;
  return OK;
}

static int reset_list(Engine* list) {
  list->first = NULL;
  return list->is_closed = false;
}

static int execute(Engine* queue, uint32_t count, Engine** lists, void* fence) {
  LOCKED;
  for (uint32_t i = 0; i < count; ++i) {
    if (!lists[i]->is_closed) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    REQUIRE(lists[i]->is_live && lists[i]->group == queue->group);
    for (const Op* op = lists[i]->first; op != NULL; op = op->next) submit(queue, *op);
  }
  return OK;
}

static int append(Engine* list, Op op, EVENTS) {
  LOCKED;
  REQUIRE(list->is_live && !list->is_closed && count <= 1);
  REQUIRE(signal == NULL || (signal->is_live && signal->pool->context == list->context));
  op.signal = signal;
  op.wait = count == 0 ? NULL : waits[0];
  (list->is_immediate ? submit : add_op)(list, op);
  return OK;
}

static int append_launch(Engine* list, Kernel* kernel, const ze_group_count_t* groups, EVENTS) {
  REQUIRE(list->group == 0);
  if (groups == NULL) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  {
    LOCKED;
    unread_launches += is_streaming;
  }
  return APPEND(.cycles = 100 * groups->groupCountX, .log = kernel->log);
}

static int append_copy(Engine* list, void* target, const void* source, size_t bytes, EVENTS) {
  return APPEND(.target = target, .source = source, .bytes = bytes, .cycles = 10);
}

static int append_fill(Engine* list, void* target, void* pattern, size_t pattern_size, size_t bytes, EVENTS) {
  return APPEND(.cycles = 10);
}

static int append_region(Engine* list, void* target, void* to, uint32_t a, uint32_t b, void* source,
                         void* from, uint32_t c, uint32_t d, EVENTS) {
  return APPEND(.cycles = 10);
}

static int append_image_copy(Engine* list, void* target, void* source, void* region, EVENTS) {
  return APPEND(.cycles = 10);
}

static int append_barrier(Engine* list, EVENTS) {
  return APPEND(.cycles = 1);
}

static int append_reset(Engine* list, Event* event) {
  return append(list, (Op){.reset = event}, NULL, 0, NULL);
}

static int append_query(Engine* list, uint32_t one, Event** events, void* target, void* offsets, EVENTS) {
  REQUIRE(list->group == 0 && one == 1 && block_at(target) != NULL);
  REQUIRE(events[0]->pool->desc.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  return APPEND(.query = events[0], .target = target);
}

static int create_module(Context* context, void* device, void* desc, void** out, void* log) {
  return create_image(context, device, desc, out);
}

// The loader asks for many more tables, and the link gives this function all their names.
int no_table(void) {
  return OK;
}

#define SET(entry, function) table->pfn##entry = (void*)function
#define TABLE(Name, name, ...)                                                                      \
  ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##name##_dditable_t* table) { \
    __VA_ARGS__;                                                                                    \
    return OK;                                                                                      \
  }

#define TOOLS(Name, name, ...)                                                                        \
  ze_result_t zetGet##Name##ProcAddrTable(ze_api_version_t version, zet_##name##_dditable_t* table) { \
    __VA_ARGS__;                                                                                      \
    return OK;                                                                                        \
  }

// clang-format off
TOOLS(Context, context, SET(ActivateMetricGroups, activate_groups))
TOOLS(Module, module, SET(GetDebugInfo, get_debug_file))
TOOLS(MetricGroup, metric_group, SET(Get, get_metric_groups), SET(GetProperties, describe_group))
TOOLS(MetricGroupExp, metric_group_exp, SET(CalculateMultipleMetricValuesExp, calculate))
TOOLS(Metric, metric, SET(Get, get_metrics), SET(GetProperties, describe_metric))
TOOLS(MetricStreamer, metric_streamer, SET(Open, open_streamer), SET(Close, close_streamer), SET(ReadData, read_streamer))
TABLE(Global, global, SET(Init, init))
TABLE(Driver, driver, SET(Get, get_drivers), SET(GetProperties, succeed), SET(GetExtensionProperties, succeed))
TABLE(Device, device, SET(Get, get_devices), SET(GetProperties, get_properties), SET(GetGlobalTimestamps, get_time),
      SET(GetComputeProperties, get_compute_properties), SET(PciGetPropertiesExt, get_address),
      SET(GetCommandQueueGroupProperties, get_groups))
TABLE(Context, context, SET(Create, create_context), SET(Destroy, destroy_context))
TABLE(Mem, mem, SET(AllocHost, allocate_host), SET(AllocDevice, allocate_device), SET(Free, free_memory),
      SET(AllocShared, allocate_shared), SET(GetAllocProperties, describe_memory))
TABLE(Image, image, SET(Create, create_image), SET(Destroy, succeed))
TABLE(Module, module, SET(Create, create_module))
TABLE(Kernel, kernel, SET(Create, create_kernel), SET(Destroy, succeed), SET(SetGroupSize, succeed),
      SET(SetArgumentValue, set_argument), SET(GetProperties, describe_kernel))
TABLE(EventPool, event_pool, SET(Create, create_pool), SET(Destroy, destroy_pool))
TABLE(Event, event, SET(Create, create_event), SET(Destroy, destroy_event), SET(HostSignal, signal_event),
      SET(HostReset, reset_event), SET(HostSynchronize, wait_for_event), SET(QueryStatus, query_event),
      SET(QueryKernelTimestamp, query_stamps))
TABLE(CommandQueue, command_queue, SET(Create, create_queue), SET(Destroy, destroy_engine),
      SET(ExecuteCommandLists, execute), SET(Synchronize, wait_for_queue))
TABLE(CommandList, command_list, SET(Create, create_list), SET(CreateImmediate, create_queue),
      SET(Destroy, destroy_engine), SET(Close, close_list), SET(Reset, reset_list),
      SET(AppendLaunchKernel, append_launch), SET(AppendMemoryCopy, append_copy), SET(AppendMemoryFill, append_fill),
      SET(AppendMemoryCopyRegion, append_region), SET(AppendImageCopyToMemory, append_image_copy),
      SET(AppendImageCopyFromMemory, append_image_copy), SET(AppendBarrier, append_barrier),
      SET(AppendEventReset, append_reset), SET(AppendQueryKernelTimestamps, append_query))
// clang-format on
