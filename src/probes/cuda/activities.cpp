#include "probes/cuda/activities.hpp"

#include <cstdlib>

#include "probes/cuda/library.hpp"
#include "probes/cuda/records.hpp"

namespace wavelens::cuda {
namespace {

constexpr CUpti_ActivityKind kTimedKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                              CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                              CUPTI_ACTIVITY_KIND_MEMSET};

std::atomic<bool> has_asked_for_migrations;

void provide_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  constexpr size_t kBufferBytes = size_t{64} << 10;
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t, size_t used) {
  gpu::Delivery delivery(tracer);
  CUpti_Activity* record = nullptr;
  while (used != 0 && cupti.next_record(buffer, used, &record) == CUPTI_SUCCESS) translate(*record, delivery);
  std::free(buffer);
  if (size_t dropped = 0; cupti.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS)
    tracer.count_dropped(dropped);
}

}  // namespace

bool start_activities() {
  if (!succeeded(cupti.register_buffers(provide_buffer, take_buffer))) return false;
  succeeded(cupti.enable_activity(CUPTI_ACTIVITY_KIND_MEMORY2), "Device memory");
  set_tracing(true);
  return true;
}

void stop_activities() {
  set_tracing(false);
  cupti.disable_activity(CUPTI_ACTIVITY_KIND_MEMORY2);
  if (has_asked_for_migrations.exchange(true))
    cupti.disable_activity(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void set_tracing(bool is_on) {
  for (const CUpti_ActivityKind kind : kTimedKinds)
    succeeded(is_on ? cupti.enable_activity(kind) : cupti.disable_activity(kind));
}

void enable_migrations() {
  if (has_asked_for_migrations.exchange(true)) return;
  constexpr auto kScope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
  CUpti_ActivityUnifiedMemoryCounterConfig counters[] = {
      {kScope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 0, 1},
      {kScope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 0, 1},
      {kScope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD, 0, 1}};
  constexpr char kWhat[] = "The migration of unified memory";
  if (succeeded(cupti.configure_migrations(counters, std::size(counters)), kWhat))
    succeeded(cupti.enable_activity(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER), kWhat);
}

void flush_activities(bool is_final) {
  cupti.flush(is_final ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

}  // namespace wavelens::cuda
