#include "probes/rocm/markers.hpp"

#include "probes/gpu/containers.hpp"
#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {
namespace {

using Marker = rocprofiler_callback_tracing_marker_api_data_t;

constinit gpu::HandleMap<uint64_t> open_ranges;  // the tracer's numbers, by ROCTx's

std::string_view text_of(const char* text) {
  return text == nullptr ? "" : text;
}

void tell(void (*function)(const char*, size_t), const char* text) {
  function(text_of(text).data(), text_of(text).size());
}

void start_range(uint64_t number, const char* name) {
  const uint64_t range = tracer.start_range(text_of(name));
  const Locked locked;
  if (uint64_t* kept = open_ranges.find_or_add(reinterpret_cast<const void*>(number))) *kept = range;
}

// 0 if it is not open.
uint64_t take_range(uint64_t number) {
  const Locked locked;
  const auto* handle = reinterpret_cast<const void*>(number);
  const uint64_t* kept = open_ranges.find(handle);
  const uint64_t range = kept == nullptr ? 0 : *kept;
  open_ranges.erase(handle);
  return range;
}

// At the exit, when a range has its number.
void on_marker(const Callback& callback) {
  if (callback.is_entry) return;
  const auto& marker = callback.as<Marker>();
  const wavelens_api_1& api = tracer.host().api();
  switch (callback.operation) {
    case ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA:
      return tell(api.mark, marker.args.roctxMarkA.message);
    case ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA:
      return tell(api.region_begin, marker.args.roctxRangePushA.message);
    case ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop:
      return api.region_end();
    case ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA:
      return start_range(marker.retval.roctx_range_id_t_retval, marker.args.roctxRangeStartA.message);
    case ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop:
      if (const uint64_t range = take_range(marker.args.roctxRangeStop.id)) tracer.end_range(range);
      return;
    default:
      return;
  }
}

// They name a thread, but as with rocprofv3 they hold for the process.
void on_control(const Callback& callback) {
  if (!callback.is_entry) return;
  if (callback.operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause) tracer.host().api().pause();
  if (callback.operation == ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume)
    tracer.host().api().resume();
}

void on_name(const Callback& callback) {
  if (callback.is_entry && callback.operation == ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread)
    tell(tracer.host().api().thread_name, callback.as<Marker>().args.roctxNameOsThread.name);
}

}  // namespace

bool trace_markers() {
  return subscribe(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, on_marker) &&
         subscribe(ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, on_control) &&
         subscribe(ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API, on_name);
}

}  // namespace wavelens::rocm
