// The program's events. Where it can, the probe gives their pools timestamps and reads them before they go.

#include "probes/level_zero/runs.hpp"

namespace wavelens::level_zero {
namespace {

// These are newer than some headers.
constexpr uint32_t kCounterBasedPool = 0x00020014;
constexpr ze_event_pool_flags_t kMappedTimestamps = 1U << 3;

gpu::HandleMap<bool> pools_with_stamps;

// Another process may open a shared pool, and a counter-based event is signalled again with no reset.
bool can_have_stamps(const ze_event_pool_desc_t* pool) {
  return pool != nullptr && (pool->flags & ZE_EVENT_POOL_FLAG_IPC) == 0 &&
         !has_extension(pool->pNext, kCounterBasedPool);
}

void before_pool(ze_event_pool_create_params_t& params, OpenCall& open) {
  if (!can_have_stamps(*params.pdesc)) return;
  open.pool = **params.pdesc;
  open.pool.flags |= ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
  if ((open.pool.flags & kMappedTimestamps) == 0) open.pool.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  *params.pdesc = &open.pool;
}

void after_pool(ze_event_pool_create_params_t& params, OpenCall& open, bool has_succeeded) {
  if (has_succeeded && *params.pdesc == &open.pool) pools_with_stamps.find_or_add(**params.pphEventPool);
}

void after_event(ze_event_create_params_t& params, OpenCall&, bool has_succeeded) {
  if (!has_succeeded) return;
  if (Event* event = event_of(**params.pphEvent))
    *event = {.has_stamps = pools_with_stamps.find(*params.phEventPool) != nullptr};
}

void before_reset(ze_event_host_reset_params_t& params, OpenCall&) {
  Event* event = find_event(*params.phEvent);
  if (event == nullptr) return;
  if (event->has_stamps) poll_for_last_time(event->run);
  event->is_stood_in_for = false;
}

// The program gets the timestamps of its command, and not those of the barrier that signalled its event.
void after_query(ze_event_query_kernel_timestamp_params_t& params, OpenCall&, bool has_succeeded) {
  const Event* event = find_event(*params.phEvent);
  if (has_succeeded && event != nullptr && event->is_stood_in_for &&
      (event->run == nullptr || poll(*event->run)))
    **params.pdstptr = event->last_seen;
}

}  // namespace

void watch_events() {
  constexpr Recorded kMinor = Recorded::kWithAllCalls;
  watch<ze_event_pool_create_params_t>("zeEventPoolCreate", kMinor, {before_pool, after_pool});
  watch<ze_event_pool_destroy_params_t>("zeEventPoolDestroy", kMinor, {[](auto& params, OpenCall&) {
                                          pools_with_stamps.erase(*params.phEventPool);
                                        }});
  watch<ze_event_create_params_t>("zeEventCreate", kMinor, {nullptr, after_event});
  watch<ze_event_destroy_params_t>("zeEventDestroy", kMinor,
                                   {[](auto& params, OpenCall&) { forget_event(*params.phEvent); }});
  watch<ze_event_host_reset_params_t>("zeEventHostReset", kMinor, {before_reset});
  watch<ze_event_query_kernel_timestamp_params_t>("zeEventQueryKernelTimestamp", kMinor,
                                                  {nullptr, after_query});
}

}  // namespace wavelens::level_zero
