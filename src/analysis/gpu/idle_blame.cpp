#include <algorithm>

#include "analysis/gpu/device_time.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

// The time for which one thread kept one device idle, and the samples that explain it.
struct Account {
  const std::vector<IdleStretch>* stretches;
  std::vector<IdleCharge> charges;

  // A CPU sample shows one moment. Spreading it over the time that it stands for would blame what the thread
  // did just after a short stretch, such as spinning until the device is done.
  int64_t part_of_moment(const model::Sample& sample) const {
    const auto next = first_ending_after(sample.ts);
    return next != stretches->end() && next->start <= sample.ts ? sample.value : 0;
  }

  int64_t part_of_wait(const model::Sample& sample) const {
    const int64_t start = model::saturating_sum(sample.ts, -sample.value);
    int64_t overlap = 0;
    for (auto each = first_ending_after(start); each != stretches->end() && each->start < sample.ts; ++each)
      overlap += std::min(each->end, sample.ts) - std::max(each->start, start);
    return overlap;
  }

  std::vector<IdleStretch>::const_iterator first_ending_after(int64_t time) const {
    return std::partition_point(stretches->begin(), stretches->end(),
                                [&](const Interval& each) { return each.end <= time; });
  }

  void add(const model::Sample& sample, int64_t part) {
    const auto last = std::partition_point(stretches->begin() + 1, stretches->end(),
                                           [&](const Interval& each) { return each.start <= sample.ts; });
    charges.push_back({sample, last[-1].handoff});
    charges.back().value = part;
  }

  // Samples only estimate the time, and may not explain more than there was.
  double scale() const {
    double idle = 0;
    double charged = 0;
    for (const Interval& each : *stretches) idle += static_cast<double>(each.end - each.start);
    for (const model::Sample& each : charges) charged += static_cast<double>(each.value);
    return charged > idle ? idle / charged : 1;
  }
};

// Time in a probe is part of the call that the program made.
model::StackId without_own_leaves(const model::Run& run, model::StackId stack) {
  const std::vector<model::PathNode>& nodes = run.paths.nodes;
  while (nodes[stack].parent != 0 && run.module_of(nodes[stack].frame).starts_with("libwavelens"))
    stack = nodes[stack].parent;
  return stack;
}

// By thread.
std::vector<std::vector<Account>> accounts_of(const Selection& selection,
                                              const std::vector<DeviceTime>& devices) {
  const model::Run& run = selection.run();
  std::vector<std::vector<Account>> accounts(run.tracks.size());
  for (const DeviceTime& device : devices) {
    for (const auto& [thread, stretches] : device.idle_by_thread) accounts[thread].push_back({&stretches});
  }

  // A wait is stamped with its end, which may be after the selected time.
  const Selection all(run, {.time = {selection.filter().time.low, INT64_MAX}});
  std::vector<std::string_view> names = {format::kCpuTime, format::metric::kWaitTime,
                                         format::metric::kRunnableTime};
  if (run.is_imported() && !run.find_metric(format::kCpuTime)) names = {format::metric::kWallTime};
  for (const std::string_view name : names) {
    const std::optional<model::MetricId> metric = run.find_metric(name);
    if (!metric) continue;
    all.for_each_sample(metric, [&](const model::Sample& sample) {
      if (sample.value <= 0 || sample.ts == model::kNoTime) return;
      for (Account& account : accounts[sample.track]) {
        const int64_t part =
            name == format::kCpuTime ? account.part_of_moment(sample) : account.part_of_wait(sample);
        if (part > 0) account.add(sample, part);
      }
    });
  }
  return accounts;
}

}  // namespace

int64_t charge_idle_time(const Selection& selection, const std::vector<DeviceTime>& devices,
                         const std::function<void(const IdleCharge&)>& visit) {
  int64_t hidden = 0;
  for (const std::vector<Account>& of_thread : accounts_of(selection, devices)) {
    for (const Account& account : of_thread) {
      const double scale = account.scale();
      for (IdleCharge charge : account.charges) {
        if (scale < 1) charge.value = static_cast<int64_t>(static_cast<double>(charge.value) * scale);
        if (selection.has_track(charge.track) && selection.has_stack(charge.stack)) {
          charge.stack = without_own_leaves(selection.run(), charge.stack);
          visit(charge);
        } else {
          model::add_to(hidden, charge.value);
        }
      }
    }
  }
  return hidden;
}

}  // namespace wavelens::analysis
