// The SDK cannot replay a kernel. So a launch counts one pass: that of this run, or its kernel's next.

#include "format/gpu_names.hpp"
#include "probes/rocm/calls.hpp"
#include "probes/rocm/detail/counter_set.hpp"
#include "probes/rocm/detail/kinds.hpp"

#include <bit>

namespace wavelens::rocm {
namespace {

using Dispatch = rocprofiler_dispatch_counting_service_data_t;

struct CountedGpu {
  bool is_planned = false;
  CounterSet set;                  // it does not change once planned
  gpu::HandleMap<uint64_t> turns;  // by a hash of the kernel and its shape
};

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
constinit gpu::HandleMap<CountedGpu> gpus;

void plan_passes(CountedGpu& counted, const Gpu& device) {
  counted.is_planned = true;
  counted.set.choose(*device.agent, plan, {nullptr, report_refused_counter});
  counted.set.define_terms(measurements);
  if (counted.set.passes() < 2 || plan.has(ring::plan::kPass)) return;
  tracer.report_loss(
      gpu::Sentence(
          "the counters take %u passes on %s, so each launch has only those of one. A kernel's launches "
          "take the passes in turn, and its overview combines the latest of each",
          counted.set.passes(), device.agent->name)
          .text,
      "Add --gpu-counter-rerun to run the program once for each pass, or name fewer counters.");
}

const void* shape_of(const rocprofiler_kernel_dispatch_info_t& info) {
  uint64_t hash = mix_bits(info.kernel_id);
  for (const uint32_t size : {info.grid_size.x, info.grid_size.y, info.grid_size.z, info.workgroup_size.x,
                              info.workgroup_size.y, info.workgroup_size.z, info.group_segment_size})
    hash = mix_bits(hash + size + 1);
  return reinterpret_cast<const void*>(hash);
}

uint64_t next_turn(CountedGpu& counted, const rocprofiler_kernel_dispatch_info_t& info) {
  if (plan.has(ring::plan::kPass)) return plan.number(ring::plan::kPass);
  uint64_t* turn = counted.set.passes() == 1 ? nullptr : counted.turns.find_or_add(shape_of(info));
  return turn == nullptr ? 0 : (*turn)++;
}

// On the submitting thread. The SDK runs kernels one at a time whether or not they are counted.
void on_dispatch(Dispatch dispatch, rocprofiler_counter_config_id_t* config, rocprofiler_user_data_t*,
                 void*) {
  const ErrnoKept kept;
  const Gpu* device = is_ready() ? use_gpu(dispatch.dispatch_info.agent_id) : nullptr;
  if (device == nullptr) return;
  measurements.report_serialising("--gpu-counters");
  const Kernel kernel = find_kernel(dispatch.dispatch_info.kernel_id);
  if (!is_chosen(kernel, *device)) return;
  if (format::is_communication_kernel(kernel.name)) {
    return tracer.report_loss(
        "the kernels of collectives were not counted, because they mostly wait for their peers",
        "Use --gpu-counter-interval to count the whole GPU while they run.");
  }
  pthread_mutex_lock(&lock);
  CountedGpu* counted = gpus.find_or_add(device);
  if (counted != nullptr && !counted->is_planned) plan_passes(*counted, *device);
  if (counted != nullptr && counted->set.passes() != 0) {
    *config = counted->set.config(next_turn(*counted, dispatch.dispatch_info));
  }
  pthread_mutex_unlock(&lock);
}

// On a thread of the SDK's.
void on_counted(Dispatch dispatch, rocprofiler_counter_record_t* records, size_t count,
                rocprofiler_user_data_t, void*) {
  const Gpu* device = is_ready() ? use_gpu(dispatch.dispatch_info.agent_id) : nullptr;
  if (device == nullptr) return;
  pthread_mutex_lock(&lock);
  const CountedGpu* counted = gpus.find(device);
  pthread_mutex_unlock(&lock);
  if (counted == nullptr) return;
  const auto cause = std::bit_cast<Cause>(dispatch.correlation_id.external.value);
  gpu::Vector<ring::GpuCounterValue> values = counted->set.sum({records, count});
  measurements.add_counted_kernel(
      cause.correlation(dispatch.correlation_id.internal), device->key,
      find_kernel(dispatch.dispatch_info.kernel_id).name, static_cast<int64_t>(dispatch.start_timestamp),
      {values.begin(), values.size()},
      counted->set.describe(static_cast<int64_t>(dispatch.end_timestamp - dispatch.start_timestamp)));
  values.release();
}

}  // namespace

Detail set_up_kernel_counters() {
  check(services.configure_callback_dispatch_counting_service(sdk.work, on_dispatch, nullptr, on_counted,
                                                              nullptr),
        "no kernel was counted", kAccessRemedy);
  return {};
}

}  // namespace wavelens::rocm
