#include "record/recorded_process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/text.hpp"
#include "format/metrics.hpp"
#include "record/losses.hpp"
#include "record/machine.hpp"
#include "record/outside/process_watch.hpp"
#include "record/run_facts.hpp"
#include "record/trace/process_calls.hpp"

namespace wavelens::record {
namespace {

// These are sampled from outside, so they are no loss.
constexpr ring::Mishap kUnloadable[] = {ring::Mishap::kStaticChild, ring::Mishap::kForeignChild};

std::string command_line(std::string_view words) {
  if (words.ends_with('\0')) words.remove_suffix(1);
  const std::vector<std::string_view> pieces = split(words, '\0');
  return words.empty() ? "" : shell_command({pieces.begin(), pieces.end()});
}

// A short-lived process may be gone before /proc is read. The present then stands in for its start.
format::Process identify(const Arrival& arrival, const std::optional<ProcessStatus>& status) {
  const ring::Hello& hello = arrival.hello;
  const bool shares_our_namespace = hello.own_pid == arrival.pid;
  format::Process process{host_name(), pid_namespace(shares_our_namespace ? getpid() : arrival.pid),
                          arrival.pid};
  process.start_time =
      status ? status->start_time : clock_ns(CLOCK_BOOTTIME) / (kSecond / sysconf(_SC_CLK_TCK));
  process.parent_pid = shares_our_namespace ? hello.parent_pid : status ? status->parent_pid : 0;
  process.name.assign(hello.name, strnlen(hello.name, sizeof hello.name));
  process.command = command_line(arrival.command);
  return process;
}

}  // namespace

RecordedProcess::RecordedProcess(const Arrival& arrival, std::unique_ptr<Segment> first,
                                 const RecordedProcess* before_exec, RunContext& run)
    : image_(arrival.hello.image), batch_(run) {
  const std::optional<ProcessStatus> status = process_status(arrival.pid);
  batch_.identity = identify(arrival, status);
  batch_.own_pid = arrival.hello.own_pid;
  add_segment(std::move(first));
  follow(before_exec, status);
}

RecordedProcess::RecordedProcess(uint32_t pid, bool is_new, uint32_t pauses,
                                 const RecordedProcess* before_exec, RunContext& run)
    : program_(program_signature(pid)), own_header_(std::make_unique<ring::SegmentHeader>()), batch_(run) {
  const std::optional<ProcessStatus> status = process_status(pid);
  batch_.identity = {host_name(),
                     pid_namespace(pid),
                     pid,
                     status ? status->start_time : 0,
                     0,
                     status ? status->parent_pid : 0,
                     process_name(pid),
                     shell_command(command_words(pid))};
  batch_.own_pid = TaskFiles(pid, pid).own_tid();
  follow(before_exec, status);
  const RecordOptions& options = run.options;
  header().pauses = pauses;
  const bool samples_events = std::any_of(options.events.begin(), options.events.end(),
                                          [](const Event& event) { return event.is_sampled; });
  if (options.heap != ring::HeapMode::kOff || options.has_io || options.has_locks || samples_events ||
      options.trace.is_on() || !options.windows.region.empty())
    batch_.builder.add_loss(losses::needs_runtime());
  watch_->find_threads(is_new, batch_.inherited_cpu_ns);
}

RecordedProcess::~RecordedProcess() = default;

void RecordedProcess::follow(const RecordedProcess* before_exec, const std::optional<ProcessStatus>& status) {
  if (before_exec != nullptr && (!status || status->start_time == before_exec->identity().start_time)) {
    batch_.identity.start_time = before_exec->identity().start_time;
    batch_.identity.exec_count = before_exec->identity().exec_count + 1;
    // An exec by a raw system call leaves no word of the thread's clock.
    const int64_t at_exec = before_exec->is_outside() ? before_exec->watch_->cpu_ns_at_exec()
                                                      : before_exec->header().cpu_ns_at_exec.load();
    batch_.inherited_cpu_ns =
        at_exec > 0 ? at_exec : before_exec->batch_.inherited_cpu_ns + before_exec->cpu_ns();
  }
  watch_ = std::make_unique<ProcessWatch>(batch_, header());
  is_start_time_known_ = status.has_value();
  mapped_bytes_ = status ? status->mapped_bytes : 0;
  hold_new_files();
}

bool RecordedProcess::has_called_exec() const {
  const uint64_t program = program_ == 0 ? 0 : program_signature(identity().pid);
  return program != 0 && program != program_;
}

void RecordedProcess::change_pauses(uint32_t begun, uint32_t ended) {
  header().pauses |= begun;
  header().pauses &= ~ended;
  observe_pauses();
}

void RecordedProcess::observe_pauses() {
  const uint64_t ticks = batch_.run.clock.ticks();
  const uint32_t pauses = header().pauses;
  batch_.pauses.observe(ticks, pauses != 0);
  ended_pauses_.observe(ticks, (pauses & ring::kStopped) != 0  ? format::pause::kStopped
                               : (pauses & ring::kOnHold) != 0 ? format::pause::kOnHold
                                                               : std::string_view());
}

void RecordedProcess::store_pauses(bool is_last) {
  const RunClock& clock = batch_.run.clock;
  format::BatchBuilder& builder = batch_.builder;
  if (is_last) ended_pauses_.observe(clock.ticks(), {});
  for (const auto& [start, end, name] : ended_pauses_.take()) {
    const auto duration = static_cast<int64_t>(static_cast<double>(end - start) * clock.ns_per_tick());
    builder.batch().spans.push_back({batch_.process_track(), start, duration,
                                     builder.string(format::category::kPause), builder.string(name)});
  }
}

uint64_t RecordedProcess::take_unloadable_starts() {
  uint64_t count = 0;
  for (const ring::Mishap mishap : kUnloadable)
    count += header().mishaps[static_cast<size_t>(mishap)].load(std::memory_order_relaxed);
  return count - std::exchange(unloadable_starts_, count);
}

void RecordedProcess::add_segment(std::unique_ptr<Segment> segment) {
  rings_.push_back({std::move(segment)});
}

double RecordedProcess::drain() {
  header().heartbeat.fetch_add(1, std::memory_order_relaxed);
  observe_pauses();
  double fullest = 0;
  for (auto& [segment, translators] : rings_) {
    while (translators.size() < segment->rings_in_use()) {
      translators.emplace_back(segment->reader(translators.size()), batch_, *watch_);
    }
  }
  // The last ring's end is noted first. So what led to a record is read before it, if it is in an earlier
  // ring, as the opening of an OpenMP region is for the workers.
  for (auto rings = rings_.rbegin(); rings != rings_.rend(); ++rings) {
    auto& [segment, translators] = *rings;
    std::for_each(translators.rbegin(), translators.rend(), [](RingTranslator& ring) { ring.note_end(); });
  }
  for (auto& [segment, translators] : rings_) {
    for (RingTranslator& translator : translators) {
      fullest = std::max(
          fullest, static_cast<double>(translator.drain()) / static_cast<double>(segment->ring_bytes()));
    }
  }
  for (const auto& topic : batch_.topics) {
    if (topic) topic->after_drain();
  }
  return calls_ ? std::max(fullest, calls_->drain()) : fullest;
}

size_t RecordedProcess::held_bytes() const {
  constexpr size_t kBytesWithIndex = 48;
  const format::Batch& batch = batch_.builder.batch();
  return batch.samples.size() * sizeof(format::Sample) + batch.spans.size() * sizeof(format::Span) +
         batch.span_values.size() * sizeof(format::SpanValue) +
         batch.counters.size() * sizeof(format::Counter) +
         (batch.nodes.size() + batch.locations.size()) * kBytesWithIndex;
}

bool RecordedProcess::check_alive() {
  const std::optional<ProcessStatus> status = process_status(identity().pid);
  if (!status)
    return kill(static_cast<pid_t>(identity().pid), 0) == 0 || errno == EPERM;  // /proc may hide it
  mapped_bytes_ = status->mapped_bytes;
  return !status->has_ended && (!is_start_time_known_ || status->start_time == identity().start_time);
}

void RecordedProcess::hold_new_files() {
  if (mapped_bytes_ != mapped_bytes_when_held_) batch_.run.files.hold_mapped_files(identity().pid);
  mapped_bytes_when_held_ = mapped_bytes_;
}

void RecordedProcess::count_mishaps() {
  if (const uint32_t version = header().unknown_python.exchange(0)) batch_.report_unknown_python(version);
  for (size_t i = 0; i < counted_mishaps_.size(); ++i) {
    const uint64_t count = header().mishaps[i].load(std::memory_order_relaxed);
    if (count <= counted_mishaps_[i] ||
        std::count(std::begin(kUnloadable), std::end(kUnloadable), static_cast<ring::Mishap>(i)) != 0)
      continue;
    batch_.builder.add_loss(losses::of_mishap(static_cast<ring::Mishap>(i), count - counted_mishaps_[i]));
    counted_mishaps_[i] = count;
  }
}

std::optional<format::Batch> RecordedProcess::take_batch(bool is_last) {
  count_mishaps();
  store_pauses(is_last);
  if (calls_) calls_->flush(is_last);
  if (is_last) watch_->finish(true);
  watch_->flush();
  for (const auto& topic : batch_.topics) {
    if (topic) topic->before_batch(is_last);
  }
  const format::Batch& pending = batch_.builder.batch();
  if (!is_last && pending.tracks.empty() && pending.losses.empty()) return std::nullopt;
  if (batch_.generated != nullptr) batch_.run.files.generated_code(identity(), batch_.own_pid);
  for (const Rings& rings : rings_) rings.segment->release_pages();

  format::Batch batch = batch_.builder.take();
  batch.process = {identity()};
  batch.clock = batch_.run.clock.points();
  batch.is_last = is_last;
  return batch;
}

}  // namespace wavelens::record
