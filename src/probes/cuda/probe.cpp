// The CUDA driver loads this library, named by CUDA_INJECTION64_PATH, when a process first uses it.

#include <cupti.h>

#include <cerrno>

#include "probes/cuda/activities.hpp"
#include "probes/cuda/cupti_search.hpp"
#include "probes/gpu/delivery.hpp"

namespace wavelens::cuda {
namespace {

struct Cupti {
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiGetCallbackName) callback_name;
  decltype(&cuptiGetResultString) result_text;
  decltype(&cuptiGetTimestamp) timestamp;
  decltype(&cuptiActivityEnable) enable_activity;
  decltype(&cuptiActivityDisable) disable_activity;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
  decltype(&cuptiActivityFlushAll) flush;

  bool load(void* library) {
    const auto find = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(dlsym(library, name));
      return function != nullptr;
    };
    return find(subscribe, "cuptiSubscribe") && find(unsubscribe, "cuptiUnsubscribe") &&
           find(disable_activity, "cuptiActivityDisable") && find(enable_callback, "cuptiEnableCallback") &&
           find(callback_name, "cuptiGetCallbackName") && find(result_text, "cuptiGetResultString") &&
           find(timestamp, "cuptiGetTimestamp") && find(enable_activity, "cuptiActivityEnable") &&
           find(register_buffers, "cuptiActivityRegisterCallbacks") &&
           find(next_record, "cuptiActivityGetNextRecord") &&
           find(dropped_records, "cuptiActivityGetNumDroppedRecords") && find(flush, "cuptiActivityFlushAll");
  }
};

Cupti cupti;
CUpti_SubscriberHandle subscriber = nullptr;
constinit gpu::Tracer tracer(ring::GpuSource::kCuda);

bool contains(const char* text, const char* part) {
  return std::strstr(text, part) != nullptr;
}

// Going by name takes in the calls that a newer CUPTI has added. Each callback costs the program time, and it
// makes dozens of other calls for each launch.
bool puts_work_on_device(const char* name) {
  return (contains(name, "Launch") || contains(name, "Memcpy") || contains(name, "Memset")) &&
         !contains(name, "Node") && !contains(name, "HostFunc");
}

void on_call(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* pointer) {
  const auto& data = *static_cast<const CUpti_CallbackData*>(pointer);
  const gpu::Call call{data.functionName, data.correlationId};
  if (data.callbackSite == CUPTI_API_ENTER) return static_cast<void>(tracer.enter(call));
  const bool has_succeeded =
      data.functionReturnValue != nullptr && *static_cast<const int*>(data.functionReturnValue) == 0;
  if (has_succeeded && contains(call.name, "Launch")) tracer.expect_work(call.correlation);
  tracer.leave(call);
}

void provide_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  constexpr size_t kBufferBytes = size_t{1} << 20;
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

int64_t now_ns() {
  uint64_t time = 0;
  cupti.timestamp(&time);
  return static_cast<int64_t>(time);
}

void flush(bool is_final) {
  cupti.flush(is_final ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

bool succeeded(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return true;
  const char* text = "an unknown error";
  cupti.result_text(result, &text);
  char reason[256];
  std::snprintf(reason, sizeof reason, "CUDA was not fully recorded, because CUPTI failed with %s", text);
  tracer.report_loss(reason,
                     "Run no other GPU profiler at the same time, and use a CUPTI that matches the driver.");
  return false;
}

void enable_calls(CUpti_CallbackDomain domain) {
  constexpr uint32_t kMostCallbacks = 2048;  // twice what CUDA 13 has
  for (uint32_t id = 1; id < kMostCallbacks; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    if (puts_work_on_device(name)) cupti.enable_callback(1, subscriber, domain, id);
  }
}

void step_aside() {
  if (subscriber == nullptr) return;
  for (const CUpti_ActivityKind kind : kActivityKinds) cupti.disable_activity(kind);
  tracer.stop();
  cupti.unsubscribe(subscriber);
}

void start() {
  if (!tracer.connect() || !tracer.claim(step_aside)) return;
  const Driver driver = open_driver();
  void* library = CuptiSearch(driver.major_version).open();
  if (library == nullptr || !cupti.load(library)) {
    return tracer.report_loss("CUDA was not recorded, because no CUPTI library was found", kCuptiRemedy);
  }
  if (!succeeded(cupti.subscribe(&subscriber, on_call, nullptr))) return;
  tracer.start({now_ns, flush, nullptr, {reinterpret_cast<const void*>(cupti.subscribe), driver.code}});
  if (!succeeded(cupti.register_buffers(provide_buffer, take_buffer))) return;
  for (const CUpti_ActivityKind kind : kActivityKinds) succeeded(cupti.enable_activity(kind));
  enable_calls(CUPTI_CB_DOMAIN_RUNTIME_API);
  enable_calls(CUPTI_CB_DOMAIN_DRIVER_API);
}

}  // namespace
}  // namespace wavelens::cuda

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  static std::atomic<bool> has_started;
  const int saved_errno = errno;
  if (!has_started.exchange(true)) wavelens::cuda::start();
  dlerror();  // the program must not find the search's failures there
  errno = saved_errno;
  return 1;
}
