#include "probes/level_zero/contexts.hpp"

namespace wavelens::level_zero {

struct MarkerPool {
  static constexpr uint32_t kSize = 256;

  ze_event_pool_handle_t events;
  ze_kernel_timestamp_result_t* copies;
  uint32_t made;
  Marker markers[kSize];
};

namespace {

gpu::HandleMap<Context> contexts;

void destroy(const Context& context, MarkerPool* pool) {
  for (const Marker& marker : std::span(pool->markers, pool->made)) api.zeEventDestroy(marker.event);
  if (pool->events != nullptr) api.zeEventPoolDestroy(pool->events);
  if (pool->copies != nullptr) api.zeMemFree(context.handle, pool->copies);
  std::free(pool);
}

// With no devices named, a pool serves all of its context's.
bool add_pool(Context& context) {
  MarkerPool* pool = gpu::make_copy(MarkerPool{});
  if (pool == nullptr) return false;
  const ze_event_pool_desc_t events{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                    ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                    MarkerPool::kSize};
  const ze_host_mem_alloc_desc_t memory{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  const bool is_made =
      api.zeEventPoolCreate(context.handle, &events, 0, nullptr, &pool->events) == ZE_RESULT_SUCCESS &&
      api.zeMemAllocHost(context.handle, &memory, MarkerPool::kSize * sizeof *pool->copies,
                         sizeof *pool->copies,
                         reinterpret_cast<void**>(&pool->copies)) == ZE_RESULT_SUCCESS &&
      context.pools.push(pool);
  if (!is_made) destroy(context, pool);
  return is_made;
}

}  // namespace

Context* context_of(ze_context_handle_t handle) {
  Context* context = contexts.find_or_add(handle);
  if (context != nullptr) context->handle = handle;
  return context;
}

void forget_context(Context& context) {
  for (MarkerPool* pool : context.pools) destroy(context, pool);
  context.pools.release();
  context.unused.release();
  contexts.erase(context.handle);
}

Marker* take_marker(Context& context) {
  if (!context.unused.empty()) {
    Marker* marker = context.unused.back();
    context.unused.erase(context.unused.end() - 1, context.unused.end());
    return marker;
  }
  if ((context.pools.empty() || context.pools.back()->made == MarkerPool::kSize) && !add_pool(context))
    return nullptr;
  MarkerPool& pool = *context.pools.back();
  Marker& marker = pool.markers[pool.made] = {nullptr, &pool.copies[pool.made], &context};
  const ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, pool.made, ZE_EVENT_SCOPE_FLAG_HOST,
                              ZE_EVENT_SCOPE_FLAG_HOST};
  if (api.zeEventCreate(pool.events, &event, &marker.event) != ZE_RESULT_SUCCESS) return nullptr;
  ++pool.made;
  return &marker;
}

void give_back(Marker* marker) {
  if (marker != nullptr && api.zeEventHostReset(marker->event) == ZE_RESULT_SUCCESS)
    marker->context->unused.push(marker);
}

}  // namespace wavelens::level_zero
