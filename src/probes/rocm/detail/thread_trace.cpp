// The GPU's bytes go to the recorder as they are. Decoding them is left to whoever opens them.

#include <cstdlib>

#include "probes/rocm/detail/code.hpp"

namespace wavelens::rocm {
namespace {

namespace key = ring::plan;

// A trace comes back with this plus its dispatch's number. No address, size or handle looks like that.
constexpr uint64_t kMark = uint64_t{0xA77} << 52;

bool is_marked(uint64_t word) {
  return word >> 52 == kMark >> 52;
}

// On the submitting thread.
rocprofiler_thread_trace_control_flags_t on_dispatch(rocprofiler_agent_id_t agent, rocprofiler_queue_id_t,
                                                     rocprofiler_async_correlation_id_t,
                                                     uint64_t kernel_number, uint64_t dispatch, void*,
                                                     rocprofiler_user_data_t* data) {
  const ErrnoKept kept;
  const Gpu* device = is_ready() ? use_gpu(agent) : nullptr;
  if (device == nullptr) return ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
  const Kernel kernel = find_kernel(kernel_number);
  if (!is_chosen(kernel, *device)) return ROCPROFILER_THREAD_TRACE_CONTROL_NONE;
  measurements.report_serialising("--gpu-thread-trace");
  send_code_once(kernel.code);
  data->value = kMark + dispatch;
  return ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP;
}

// Releases of ROCm 7 differ in this callback's parameters, and nothing announces which are in use. So it
// takes words, and goes by the place of its own mark: fifth at first, and then sixth, after flags.
void on_trace(uint64_t agent, uint64_t engine, const char* bytes, size_t size, uint64_t fifth,
              uint64_t sixth) {
  constexpr uint64_t kFullBuffers = 6;
  const ErrnoKept kept;
  if (!is_ready()) return;
  const bool has_flags = !is_marked(fifth);
  const bool is_known = !is_marked(agent) && !is_marked(engine) && (!has_flags || is_marked(sixth));
  const Gpu* device = is_known ? use_gpu({agent}) : nullptr;
  if (device == nullptr) {
    return tracer.report_loss(
        "thread traces were left out, because this rocprofiler-sdk gives them in an unknown form",
        "Use an earlier ROCm 7, or take them with rocprofv3 --att and open its folder.");
  }
  if (has_flags && (fifth & kFullBuffers) != 0)
    tracer.report_loss("a thread trace ends early, because its buffer filled", "Raise --gpu-trace-buffer.");
  measurements.add_thread_trace(device->ordinal, engine, (has_flags ? sixth : fifth) - kMark, {bytes, size});
}

void trace_gpu(const Gpu& device) {
  constexpr uint32_t kFirstRdna = 100000;
  uint64_t engines = 0;
  plan.for_each(key::kEngine, [&](const char* engine) {
    engines |= uint64_t{1} << (std::strtoull(engine, nullptr, 10) & 63);
  });
  rocprofiler_thread_trace_parameter_t parameters[4] = {};
  size_t count = 0;
  const auto add = [&](rocprofiler_thread_trace_parameter_type_t type, uint64_t value) {
    parameters[count].type = type;
    parameters[count++].value = value;
  };
  add(ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK, engines);
  add(ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU, plan.number(key::kUnit));
  add(ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE, plan.number(key::kBufferBytes));
  // RDNA traces one SIMD, and takes its number. gfx9 takes a mask.
  const uint64_t simd = plan.number(key::kSimd) & 3;
  add(ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT, device.agent->gfx_target_version >= kFirstRdna ? simd
                                                      : plan.has(key::kSimd) ? uint64_t{1} << simd
                                                                             : 0xF);
  const auto callback =
      reinterpret_cast<rocprofiler_thread_trace_shader_data_callback_t>(reinterpret_cast<void*>(on_trace));
  check(services.configure_dispatch_thread_trace_service(sdk.work, {device.handle}, parameters, count,
                                                         on_dispatch, callback, nullptr),
        gpu::Sentence("no thread trace was taken on %s", device.agent->name).text, kAccessRemedy);
}

}  // namespace

Detail set_up_thread_trace() {
  for (const Gpu& device : all_gpus()) {
    if (device.ordinal != Gpu::kHidden) trace_gpu(device);
  }
  return {.on_code_object = follow_code_object};
}

}  // namespace wavelens::rocm
