#include "record/gpu/pc_samples.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "format/stalls.hpp"

namespace wavelens::record {
namespace {

namespace metric = format::instruction_metric;

constexpr char kLosses[] = "gpu samples";
constexpr std::string_view kUnknownCode = "[unknown GPU code]";
constexpr double kStretchNs = 20 * kMillisecond;  // an instruction's samples within one are summed

uint64_t total_of(const std::vector<ring::GpuPcCount>& counts) {
  uint64_t total = 0;
  for (const ring::GpuPcCount& each : counts) total += each.count;
  return total;
}

}  // namespace

void GpuPcSamples::add(uint64_t ticks, const ring::GpuPcSamples& head, const GpuName& function,
                       std::string_view counts) {
  Reading& reading = waiting_.emplace_back(Reading{ticks, head, &function});
  for (ring::GpuPcCount each{}; take_value(counts, each);) reading.counts.push_back(each);
}

void GpuPcSamples::before_batch(bool is_last) {
  std::erase_if(waiting_, [&](Reading& reading) { return settle(reading, is_last); });
  known_shares_.clear();
  // Readings are added a moment after they were made.
  const auto recent = static_cast<uint64_t>(kSecond / out_.run.clock.ns_per_tick());
  const uint64_t now = out_.run.clock.ticks();
  runs_.forget_before(waiting_.empty() ? now - std::min(now, recent) : waiting_.front().ticks);
  write_samples();
  // Readers hold these rows in memory, so they are written ever more seldom.
  if (is_last || (!by_reason_.empty() && ++batches_ >= 8 && std::has_single_bit(batches_)))
    write_instructions();
}

// Even a kernel whose record has come may be of a call that is still to be read, so each waits for one batch.
bool GpuPcSamples::settle(Reading& reading, bool is_last) {
  const Shares exact = reading.head.link == 0 ? Shares() : runs_.share_of(reading.head.link);
  if (exact.empty() && reading.head.source == ring::GpuSource::kRocm &&
      runs_.path_of_call(reading.head.link) != 0)
    return settle_by_call(reading, is_last);
  const bool is_known = !exact.empty() || runs_.is_complete_until(reading.ticks);
  if (!is_last && !(is_known && std::exchange(reading.has_waited, true))) return false;
  const Shares& shares = exact.empty() ? shares_by_time(reading) : exact;
  if (!shares.empty()) {
    distribute(reading, shares);
    return true;
  }
  distribute(
      reading,
      {{{{.start_ticks = reading.ticks, .device = reading.head.device, .source = reading.head.source}}, 1}});
  out_.builder.add_loss({kLosses, "PC samples have no call path, because their kernel's record is missing",
                         "Let the program synchronise with the device, and then end by exit.",
                         total_of(reading.counts)});
  return true;
}

// Kernels that overlap end in any order, so later ones' records do not show that this one's is missing.
bool GpuPcSamples::settle_by_call(Reading& reading, bool is_last) {
  constexpr uint32_t kMostBatches = 16;
  if (!is_last && ++reading.batches_without_kernel < kMostBatches) return false;
  const ring::GpuPcSamples& head = reading.head;
  const ring::GpuWork work{.start_ticks = reading.ticks, .device = head.device, .source = head.source};
  distribute(reading, {{{work, runs_.path_of_call(head.link)}, 1}});
  return true;
}

// A function that is no kernel was called by one in its own code object.
const GpuPcSamples::Shares& GpuPcSamples::shares_by_time(const Reading& reading) {
  const ring::GpuPcSamples& head = reading.head;
  const auto stretch =
      static_cast<uint64_t>(static_cast<double>(reading.ticks) * out_.run.clock.ns_per_tick() / kStretchNs);
  const auto [entry, is_new] = known_shares_.try_emplace({stretch, head.device, reading.function, head.code});
  Shares& shares = entry->second;
  if (!is_new) return shares;
  shares = runs_.shares_near(reading.ticks, head.device,
                             [&](const GpuName& name) { return &name == reading.function; });
  if (shares.empty()) {
    shares = runs_.shares_near(reading.ticks, head.device,
                               [&](const GpuName& name) { return code_.has_function(head.code, name.text); });
  }
  return shares;
}

// Rounding at a phase that keeps moving loses no sample and favours no share.
void GpuPcSamples::distribute(const Reading& reading, const Shares& shares) {
  constexpr double kPhaseStep = 0.6180339887498949;
  const std::optional<Frame> start = code_.start_of(reading.head.code, reading.function->text);
  if (!start) {
    out_.builder.add_loss({kLosses,
                           "PC samples have no instruction, because their code object was not to be had",
                           "Record the program from its start.", total_of(reading.counts)});
  }
  const Frame unknown = start ? Frame() : out_.paths.label(kUnknownCode);
  double whole = 0;
  for (const KernelRuns::Share& share : shares) whole += share.weight;
  for (const ring::GpuPcCount& pc : reading.counts) {
    const Frame frame = start ? Frame{start->place, start->address + pc.offset} : unknown;
    phase_ = std::fmod(phase_ + kPhaseStep, 1);
    double weight = 0;
    int64_t given = 0;
    for (const KernelRuns::Share& share : shares) {
      weight += share.weight;
      const auto due =
          std::min<int64_t>(static_cast<int64_t>(pc.count * (weight / whole) + phase_), pc.count);
      if (due > given && !share.run.is_left_out) count(share.run, frame, pc.reason, due - given);
      given = due;
    }
  }
}

void GpuPcSamples::count(const KernelRuns::Run& run, const Frame& frame, uint32_t reason, int64_t samples) {
  const KeptPath path = out_.paths.keep(run.path, frame);
  const uint32_t track =
      run.work.link != 0 ? work_.queue_track(run.work) : work_.device_track(run.work.device);
  const uint64_t ticks = run.work.start_ticks;
  const auto stretch =
      static_cast<uint64_t>(static_cast<double>(ticks) * out_.run.clock.ns_per_tick() / kStretchNs);
  samples_.try_emplace({track, stretch, path}, format::Sample{.track = track, .ticks = ticks})
      .first->second.value += samples;
  if (frame.place->kind == format::LocationKind::kCode) by_reason_[{path, reason}] += samples;
}

void GpuPcSamples::write_samples() {
  if (samples_.empty()) return;
  const uint32_t id = out_.builder.metric({std::string(format::kGpuSamples), "count", "sum"});
  std::vector<format::Sample>& rows = out_.builder.batch().samples;
  const auto first = std::ssize(rows);
  for (auto& [key, sample] : samples_) {
    sample.metric = id;
    sample.stack = out_.paths.store_kept(std::get<2>(key));
    rows.push_back(sample);
  }
  std::ranges::stable_sort(rows.begin() + first, rows.end(), {}, &format::Sample::ticks);
  samples_.clear();
}

void GpuPcSamples::write_instructions() {
  std::map<std::string, int64_t, std::less<>> sums;
  for (auto entry = by_reason_.begin(); entry != by_reason_.end();) {
    const auto [path, reason] = entry->first;
    const int64_t samples = entry->second;
    sums[std::string(metric::kSamples)] += samples;
    if (const auto word = terms_.find(reason); word != terms_.end()) {
      const bool is_issued = word->second == ring::kIssuedTerm;
      sums[std::string(is_issued ? metric::kIssued : metric::kStalled)] += samples;
      if (!is_issued) sums[format::stall_metric(word->second)] += samples;
    }
    if (++entry != by_reason_.end() && entry->first.first == path) continue;
    const format::StackId stack = out_.paths.store_kept(path);
    for (const auto& [name, value] : sums)
      out_.builder.batch().instructions.push_back(
          {.stack = stack, .metric = out_.builder.string(name), .value = value});
    sums.clear();
  }
  by_reason_.clear();
}

}  // namespace wavelens::record
