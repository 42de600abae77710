#include "record/gpu/hardware_counters.hpp"

#include <cmath>

namespace wavelens::record {
namespace {

// How long either of a kernel's record and its counters waits for the other.
constexpr uint64_t kMostRounds = 64;

}  // namespace

template <class Visit>
void GpuHardwareCounters::for_each_value(std::string_view values, Visit visit) {
  constexpr double kLargest = 9e18;
  for (ring::GpuCounterValue each{}; take_value(values, each);) {
    const auto name = terms_.find(each.term);
    if (name == terms_.end()) continue;
    if (std::abs(each.value) < kLargest) {
      visit(name->second, each.value);
    } else {
      builder_.add_loss({"gpu counters",
                         name->second + " is absent from some readings, for which the GPU gave no value",
                         "A ratio has none where nothing was counted. Otherwise count it on its own.", 1});
    }
  }
}

void GpuHardwareCounters::add_of_device(const ring::GpuCounters& head, std::string_view values) {
  const uint32_t track = work_.device_track(head.device);
  for_each_value(values, [&](const std::string& name, double value) {
    builder_.batch().counters.push_back(
        {track, builder_.string(format::name_over_time(name)), head.start_ticks, value});
  });
}

void GpuHardwareCounters::add_of_kernel(const ring::GpuCounters& head, GpuName& name,
                                        std::string_view values) {
  Counted& counted = counted_.try_emplace(head.link, Counted{head, &name, round_}).first->second;
  for_each_value(values, [&](const std::string& counter, double value) { counted.values[counter] = value; });
  if (head.duration_ns >= 0) replayed_.set(head.link, true);
}

void GpuHardwareCounters::hold(const ring::GpuWork& work, GpuName& name, std::string_view values) {
  held_.push_back({work, &name, std::string(values), round_});
}

void GpuHardwareCounters::before_batch(bool is_last) {
  std::erase_if(held_, [&](Held& held) { return release(held, is_last); });
  std::erase_if(counted_, [&](const auto& entry) {
    const Counted& counted = entry.second;
    const ring::GpuCounters& head = counted.head;
    if (!is_last && round_ < counted.round + kMostRounds) return false;
    if (head.duration_ns >= 0)
      write({.start_ticks = head.start_ticks,
             .bytes = -1,
             .link = head.link,
             .device = head.device,
             .source = head.source},
            {}, counted);
    return true;
  });
  ++round_;
}

// Of a replayed launch, the first record of its kernel stands for it. The rest is the work of replaying.
bool GpuHardwareCounters::release(Held& held, bool is_last) {
  const uint64_t call_round = calls_.get(held.work.link);
  const bool is_due = (call_round != 0 && call_round < round_) || round_ >= held.round + kMostRounds;
  if (!is_due && !is_last) return false;
  const bool is_kernel = held.work.kind == ring::WorkKind::kKernel;
  const auto counted = counted_.find(held.work.link);
  if (is_kernel && counted != counted_.end() && counted->second.name == held.name) {
    write(held.work, held.values, counted->second);
    counted_.erase(counted);
  } else if (!replayed_.get(held.work.link) && (!is_kernel || work_.admits_kernel(*held.name))) {
    work_.write(held.work, *held.name, held.values, 0);
  }
  return true;
}

void GpuHardwareCounters::write(ring::GpuWork work, std::string_view values, const Counted& counted) {
  if (!work_.admits_kernel(*counted.name)) return;
  if (counted.head.duration_ns >= 0) work.duration_ns = counted.head.duration_ns;
  work_.write(work, *counted.name, values, 0);
  const auto lookup = [&](std::string_view name) {
    const auto found = counted.values.find(name);
    return found == counted.values.end() ? NAN : found->second;
  };
  const format::CounterValues common = format::common_values(lookup, {});
  format::Batch& batch = builder_.batch();
  for (const format::CounterValues* each : {&counted.values, &common}) {
    for (const auto& [name, value] : *each) {
      const double whole = std::floor(std::clamp(value, -9e18, 9e18));
      batch.span_values.push_back({static_cast<uint32_t>(batch.spans.size() - 1), builder_.string(name),
                                   static_cast<int64_t>(whole), value - whole});
    }
  }
}

}  // namespace wavelens::record
