#include "probes/cuda/library.hpp"

#include <dlfcn.h>

#include <cstdio>

namespace wavelens::cuda {

constinit Cupti cupti{};
constinit gpu::Tracer tracer(ring::GpuSource::kCuda);
constinit const Detail* detail = nullptr;

bool Cupti::load(void* library) {
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  return find(subscribe, "cuptiSubscribe") && find(unsubscribe, "cuptiUnsubscribe") &&
         find(enable_callback, "cuptiEnableCallback") && find(callback_name, "cuptiGetCallbackName") &&
         find(result_text, "cuptiGetResultString") && find(timestamp, "cuptiGetTimestamp") &&
         find(device_id, "cuptiGetDeviceId") && find(node_id, "cuptiGetGraphNodeId") &&
         find(enable_activity, "cuptiActivityEnable") && find(disable_activity, "cuptiActivityDisable") &&
         find(configure_migrations, "cuptiActivityConfigureUnifiedMemoryCounter") &&
         find(set_attribute, "cuptiActivitySetAttribute") &&
         find(register_buffers, "cuptiActivityRegisterCallbacks") &&
         find(next_record, "cuptiActivityGetNextRecord") &&
         find(dropped_records, "cuptiActivityGetNumDroppedRecords") && find(flush, "cuptiActivityFlushAll");
}

bool succeeded(CUptiResult result, const char* what) {
  if (result == CUPTI_SUCCESS) return true;
  const char* text = "an unknown error";
  cupti.result_text(result, &text);
  char reason[256];
  std::snprintf(reason, sizeof reason, "%s was not fully recorded, because CUPTI failed with %s", what, text);
  tracer.report_loss(reason,
                     "Run no other GPU profiler at the same time, and use a CUPTI that matches the driver.");
  return false;
}

}  // namespace wavelens::cuda
