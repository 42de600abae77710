// Counting starts afresh for each interval, so derived counters are of that interval alone, and passes take
// turns. All but the setting up happens on the thread that flushes.

#include <utility>

#include "base/clock.hpp"
#include "probes/rocm/detail/counter_set.hpp"
#include "probes/rocm/detail/kinds.hpp"

namespace wavelens::rocm {
namespace {

constexpr char kLoss[] = "a GPU's counters were not read over time";

struct Meter {
  const Gpu* device;
  rocprofiler_context_id_t context{};
  CounterSet set{};
  bool is_planned = false;
  bool is_off = false;
  uint64_t turn = 0;
  int64_t start_ns = 0;  // 0 while it is stopped
};

constinit gpu::Vector<Meter*> meters;
constinit gpu::Vector<rocprofiler_counter_record_t> records;
constinit int64_t due_ns = 0;

void on_start(rocprofiler_context_id_t context, rocprofiler_agent_id_t,
              rocprofiler_device_counting_agent_cb_t set_config, void* data) {
  const Meter& meter = *static_cast<const Meter*>(data);
  if (meter.set.passes() != 0) set_config(context, meter.set.config(meter.turn));
}

void plan_passes(Meter& meter) {
  meter.is_planned = true;
  meter.set.choose(*meter.device->agent, plan, {nullptr, report_refused_counter});
  meter.set.define_terms(measurements);
  meter.is_off = meter.set.passes() == 0;
  if (meter.set.passes() < 2) return;
  tracer.report_loss(
      gpu::Sentence("the counters take %u passes on %s, so each was read in only one interval of so many",
                    meter.set.passes(), meter.device->agent->name)
          .text,
      "Name fewer counters to read each in every interval.");
}

void start(Meter& meter) {
  if (!meter.is_planned) plan_passes(meter);
  if (meter.is_off) return;
  meter.is_off = !check(sdk.start_context(meter.context), kLoss, kAccessRemedy);
  meter.start_ns = meter.is_off ? 0 : now_ns();
}

// Given too little room, the SDK says how much it needs.
rocprofiler_status_t read(const Meter& meter, size_t& count) {
  count = std::max<size_t>(records.size(), 1024);
  while (true) {
    while (records.size() < count) {
      if (!records.push({})) return ROCPROFILER_STATUS_ERROR;
    }
    const rocprofiler_status_t status = services.sample_device_counting_service(
        meter.context, {}, ROCPROFILER_COUNTER_FLAG_NONE, records.begin(), &count);
    if (count <= records.size()) return status;
  }
}

void read_and_stop(Meter& meter) {
  size_t count = 0;
  meter.is_off = !check(read(meter, count), kLoss, kAccessRemedy);
  const int64_t start_ns = std::exchange(meter.start_ns, 0);
  const int64_t counted_ns = now_ns() - start_ns;
  sdk.stop_context(meter.context);
  ++meter.turn;
  if (meter.is_off) return;
  gpu::Vector<ring::GpuCounterValue> values = meter.set.sum({records.begin(), count});
  measurements.add_device_counters(meter.device->key, start_ns, {values.begin(), values.size()},
                                   meter.set.describe(counted_ns));
  values.release();
}

// A GPU that the program has not used is left alone.
int64_t poll(gpu::Occasion occasion) {
  const bool goes_on = occasion == gpu::Occasion::kRoutine;
  if (const int64_t left_ns = due_ns - now_ns(); goes_on && left_ns > 0) return left_ns;
  for (Meter* meter : meters) {
    if (meter->start_ns != 0) read_and_stop(*meter);
    if (goes_on && is_in_use(*meter->device) && !tracer.host().is_paused()) start(*meter);
  }
  const auto interval_ns = static_cast<int64_t>(plan.number(ring::plan::kInterval));
  const bool is_counting =
      std::any_of(meters.begin(), meters.end(), [](const Meter* each) { return each->start_ns != 0; });
  const int64_t wait_ns = is_counting ? interval_ns : 10 * kMillisecond;
  due_ns = now_ns() + wait_ns;
  return wait_ns;
}

}  // namespace

Detail set_up_device_counters() {
  for (const Gpu& device : all_gpus()) {
    Meter* meter = device.ordinal == Gpu::kHidden ? nullptr : gpu::make_copy(Meter{&device});
    if (meter != nullptr && check(sdk.create_context(&meter->context), kLoss, kAccessRemedy) &&
        check(
            services.configure_device_counting_service(meter->context, {}, {device.handle}, on_start, meter),
            kLoss, kAccessRemedy) &&
        meters.push(meter))
      continue;
    std::free(meter);
  }
  return {.poll = poll};
}

}  // namespace wavelens::rocm
