// CUPTI's functions, from a library that is opened at run time.
#pragma once

#include <cupti.h>

#include "probes/gpu/tracer.hpp"

namespace wavelens::cuda {

struct Detail;

struct Cupti {
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiGetCallbackName) callback_name;
  decltype(&cuptiGetResultString) result_text;
  decltype(&cuptiGetTimestamp) timestamp;
  decltype(&cuptiGetDeviceId) device_id;
  decltype(&cuptiGetGraphNodeId) node_id;
  decltype(&cuptiActivityEnable) enable_activity;
  decltype(&cuptiActivityDisable) disable_activity;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations;
  decltype(&cuptiActivitySetAttribute) set_attribute;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records;
  decltype(&cuptiActivityFlushAll) flush;

  bool load(void* library);
};

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
extern constinit Cupti cupti;
extern constinit gpu::Tracer tracer;
extern constinit const Detail* detail;  // null unless the user asked for one
// NOLINTEND(bugprone-dynamic-static-initializers)

// Reports a failure as the loss of `what`, such as "CUDA".
bool succeeded(CUptiResult result, const char* what = "CUDA");

}  // namespace wavelens::cuda
