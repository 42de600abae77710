#include "analysis/explain/events.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "format/gpu_counters.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis::explain {
namespace {

namespace category = format::category;
namespace metric = format::metric;
namespace value = format::span_value;

// What a string of the run stands for. One text can be a category and a span's name, so these are looked at
// only where they can apply.
enum class Word : uint8_t {
  kOther,
  kGpuApi,
  kKernel,
  kCopy,
  kMemset,
  kLock,
  kMpi,
  kMessage,
  kOpenMp,
  kBarrier,
  kGrid,
  kBlock,
  kOccupancy,
  kAchievedOccupancy,
  kPageable,
  kMigration,
  kCommunication,
  kSynchronizes,
  kCounter,
};

constexpr std::pair<std::string_view, Word> kWords[] = {
    {category::kGpuApi, Word::kGpuApi},
    {category::kKernel, Word::kKernel},
    {category::kCopy, Word::kCopy},
    {category::kMemset, Word::kMemset},
    {category::kLock, Word::kLock},
    {category::kMpi, Word::kMpi},
    {category::kMessage, Word::kMessage},
    {category::kOpenMp, Word::kOpenMp},
    {"barrier", Word::kBarrier},
    {value::kGrid[0], Word::kGrid},
    {value::kGrid[1], Word::kGrid},
    {value::kGrid[2], Word::kGrid},
    {value::kBlock[0], Word::kBlock},
    {value::kBlock[1], Word::kBlock},
    {value::kBlock[2], Word::kBlock},
    {value::kOccupancyPercent, Word::kOccupancy},
    {format::kernel_value::kAchievedOccupancy, Word::kAchievedOccupancy},
    {value::kPageable, Word::kPageable},
    {value::kMigration, Word::kMigration},
    {value::kCommunication, Word::kCommunication},
    {value::kSynchronizes, Word::kSynchronizes},
    {counter::kResident, Word::kCounter},
    {counter::kFaults, Word::kCounter},
    {counter::kSleeps, Word::kCounter},
    {counter::kHostCpu, Word::kCounter},
    {counter::kGpuClock, Word::kCounter},
    {counter::kBusPeak, Word::kCounter},
    {counter::kPowerLimited, Word::kCounter},
    {counter::kHeatLimited, Word::kCounter},
};

enum class Use : uint8_t {
  kNone,
  kRunning,
  kRunnable,
  kBlocked,
  kFault,
  kIoCalls,
  kIoBytes,
  kBlocks,
  kHeapBytes
};

std::vector<Use> uses_of_metrics(const model::Run& run) {
  std::vector<Use> uses(run.metrics.size());
  const auto set = [&](std::string_view name, Use use) {
    const std::optional<model::MetricId> id = run.find_metric(name);
    if (id && !run.metrics[*id].lacks_times) uses[*id] = use;
    return id && uses[*id] == use;
  };
  // Another tool's trace tells what a thread was in, and not whether it ran.
  if (!set(metric::kWallTime, Use::kRunning) && !set(format::kCpuTime, Use::kRunning))
    set(metric::kTraceTime, Use::kRunning);
  set(metric::kRunnableTime, Use::kRunnable);
  set(metric::kWaitTime, Use::kBlocked);
  set(metric::kFaultTime, Use::kFault);
  set(metric::kIoCalls, Use::kIoCalls);
  set(metric::kReadBytes, Use::kIoBytes);
  set(metric::kWriteBytes, Use::kIoBytes);
  set(metric::kAllocCount, Use::kBlocks);
  set(metric::kAllocBytes, Use::kHeapBytes);
  return uses;
}

using Values = std::span<const model::SpanValue>;

// Only advice, for the whole huge pages in that room: a fault on one replaces 512 on small ones.
void prefer_huge_pages(void* room, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, room, bytes) != nullptr)
    madvise(room, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

class Reader {
 public:
  Reader(const model::Run& run, const Interval& window)
      : run_(run),
        window_(window),
        uses_(uses_of_metrics(run)),
        words_(run.strings.size()),
        spans_(run.segments) {
    for (const auto& [text, word] : kWords) {
      if (const std::optional<model::StringId> id = run.strings.find(text)) words_[*id] = word;
    }
    events_.on_cpu.resize(run.tracks.size());
    events_.off_cpu.resize(run.tracks.size());
    events_.is_serialised =
        std::ranges::count(run.losses, format::kSerialisingLosses, &format::Loss::source) != 0;
  }

  // With it, one in `parts` of all segments will have been read.
  void read(const model::Segment& segment, model::SpanId id, double parts) {
    constexpr double kMargin = 1.1;
    growth_ = std::clamp(kMargin * parts, 2.0, 16.0);
    for (const model::Sample& sample : segment.samples) add_sample(sample);
    for (const model::Counter& counter : segment.counters) {
      if (words_[counter.name] == Word::kCounter && counter.ts <= window_.end)
        events_.counters.push_back(counter);
    }
    auto next = segment.span_values.begin();
    for (const model::Span& span : segment.spans) {
      const auto first = next;
      while (next != segment.span_values.end() && next->span == id) ++next;
      const Interval time = interval_of(span);
      if (time.end >= window_.start && time.start < window_.end) add_span(segment, span, id, {first, next});
      ++id;
    }
  }

  Events take() {
    const auto by_end = [](const Piece& a, const Piece& b) { return a.end < b.end; };
    for (auto* tracks : {&events_.on_cpu, &events_.off_cpu}) {
      for (std::vector<Piece>& pieces : *tracks) {
        if (!std::ranges::is_sorted(pieces, by_end)) std::ranges::stable_sort(pieces, by_end);
      }
    }
    mark_faults();
    join_calls();
    order_work();
    return std::move(events_);
  }

 private:
  // Each time that a large table moves, all its pages are faulted in again. Room that is not used costs none.
  template <class Row>
  void append(std::vector<Row>& rows, const Row& row) const {
    constexpr size_t kLarge = 4096;
    if (rows.size() == rows.capacity() && rows.size() >= kLarge) {
      std::vector<Row> larger;
      larger.reserve(static_cast<size_t>(growth_ * static_cast<double>(rows.size())));
      prefer_huge_pages(larger.data(), larger.capacity() * sizeof(Row));
      larger.assign(rows.begin(), rows.end());
      rows = std::move(larger);
    }
    rows.push_back(row);
  }

  void add_sample(const model::Sample& sample) {
    const Use use = uses_[sample.metric];
    if (use == Use::kNone || sample.value <= 0 || sample.ts <= window_.start) return;
    const int64_t end = bounded_time(sample.ts);
    if (use <= Use::kBlocked) {
      const Interval time{std::max(end - bounded_time(sample.value), window_.start), end};
      const auto state = static_cast<State>(static_cast<int>(use) - static_cast<int>(Use::kRunning));
      if (time.start < window_.end)
        append((use == Use::kRunning ? events_.on_cpu : events_.off_cpu)[sample.track],
               {time, sample.stack, state});
    } else if (use == Use::kFault) {
      faults_.push_back({sample.track, end});
    } else if (end <= window_.end + kSecond) {  // they are sums over up to a second
      Volume& volume = (use <= Use::kIoBytes ? events_.io : events_.allocations)[sample.stack];
      const bool is_count = use == Use::kIoCalls || use == Use::kBlocks;
      (is_count ? volume.calls : volume.bytes) += static_cast<double>(sample.value);
    }
  }

  void mark_faults() {
    for (const Moment& fault : faults_) {
      std::vector<Piece>& pieces = events_.on_cpu[fault.track];
      const auto twin = std::ranges::lower_bound(pieces, fault.ts, {}, &Piece::end);
      if (twin != pieces.end() && twin->end == fault.ts) twin->is_fault = true;
    }
  }

  void add_span(const model::Segment& segment, const model::Span& span, model::SpanId id, Values values) {
    const Interval time = interval_of(span);
    const Word kind = words_[span.category];
    if (kind == Word::kGpuApi) {
      const bool waits = std::ranges::any_of(
          values, [&](const model::SpanValue& each) { return words_[each.name] == Word::kSynchronizes; });
      append(events_.calls, {time, id, span.track, span.stack, span.name, waits});
    } else if (kind == Word::kKernel || kind == Word::kCopy || kind == Word::kMemset) {
      add_work(span, values);
    } else if (kind == Word::kLock) {
      add_lock_wait(span);
    } else if (kind == Word::kOpenMp && words_[span.name] == Word::kBarrier) {
      events_.barriers.push_back({time, span.track, span.stack});
    } else if (kind == Word::kMpi && span.bytes >= 0) {
      Volume& volume = events_.messages[span.stack];
      volume = {volume.calls + 1, volume.bytes + static_cast<double>(span.bytes)};
    }
    if (segment.matches.empty() || (kind != Word::kMpi && kind != Word::kMessage && kind != Word::kKernel))
      return;
    if (const model::Match* match = segment.match_of(id)) add_match(span, *match);
  }

  void add_work(const model::Span& span, Values values) {
    const Word kind = words_[span.category];
    Work work{{interval_of(span), span.stack == 0 ? model::kMissingStack : span.stack,
               kind == Word::kKernel ? State::kKernel
               : kind == Word::kCopy ? State::kCopy
                                     : State::kMemset},
              std::max<int64_t>(span.bytes, 0),
              span.cause,
              0,
              span.track,
              span.name};
    for (const model::SpanValue& each : values) {
      const Word word = words_[each.name];
      const auto number = static_cast<float>(each.value);
      if (word == Word::kGrid) work.blocks = std::max(work.blocks, 1.0F) * number;
      if (word == Word::kBlock) work.block_threads = std::max(work.block_threads, 1.0F) * number;
      if (word == Word::kAchievedOccupancy || (word == Word::kOccupancy && work.occupancy_percent == 0))
        work.occupancy_percent = static_cast<uint8_t>(std::clamp<int64_t>(each.value, 1, 100));
      if (word == Word::kPageable) work.is_pageable = each.value != 0;
      if (word == Word::kMigration) work.is_migration = true;
      if (word == Word::kCommunication) work.state = State::kCommunication;
    }
    append(events_.work, work);
  }

  void add_lock_wait(const model::Span& span) {
    if (span.cause == 0) return;
    const Interval time = interval_of(span);
    const model::Span& release = spans_.find(span.cause);
    const int64_t released = std::clamp(release.ts, time.start, time.end);
    const std::string_view name = run_.strings[span.name];
    const Tie tie = name.starts_with("condition") ? Tie::kThread
                    : name.starts_with("barrier") ? Tie::kBarrier
                                                  : Tie::kLock;
    events_.links.push_back({{release.track, released}, {span.track, released}, time.start, span.stack, tie});
  }

  void add_match(const model::Span& span, const model::Match& match) {
    using Kind = model::Match::Kind;
    if (match.kind == Kind::kSend && match.waited == 0) return;
    const int64_t start = bounded_time(span.ts);
    const int64_t end = start + bounded_time(match.waited);
    const Moment other{match.other_track, match.kind == Kind::kSend ? end : bounded_time(match.other_ts)};
    events_.links.push_back({other, {span.track, end}, start, span.stack, Tie::kMessage});
    // Were the last to come any faster, it would wait for the others in its turn.
    if (match.kind != Kind::kReceive && match.waited > 0 &&
        !model::is_gpu_work(run_.strings[span.category])) {
      const Moment last{other.track, other.ts - 1};
      events_.links.push_back({{span.track, start}, last, last.ts, match.other_stack, Tie::kMessage});
    }
  }

  void join_calls() {
    std::vector<Call>& calls = events_.calls;
    auto found = calls.begin();
    for (Work& work : events_.work) {
      // A migration's call is the allocation, which did not start it.
      if (work.cause == 0 || work.is_migration || calls.empty()) continue;
      const bool is_next = found != calls.end() && found + 1 != calls.end() && found[1].id == work.cause;
      found = is_next ? found + 1 : std::ranges::lower_bound(calls, work.cause, {}, &Call::id);
      if (found == calls.end() || found->id != work.cause) continue;
      work.call = static_cast<uint32_t>(found - calls.begin());
      found->submits = true;
      const bool is_within = work.end <= found->end || (work.is_pageable && work.start < found->end);
      found->awaits_own_work |= (work.state == State::kCopy || events_.is_serialised) && is_within;
    }
  }

  void order_work() {
    std::vector<size_t> next(run_.tracks.size() + 1);
    for (const Work& work : events_.work) ++next[work.track + 1];
    for (size_t track = 1; track < next.size(); ++track) next[track] += next[track - 1];
    std::vector<Work> ordered(events_.work.size());
    for (const Work& work : events_.work) ordered[next[work.track]++] = work;
    const auto key = [](const Work& work) { return std::pair(work.track, work.start); };
    if (!std::ranges::is_sorted(ordered, {}, key)) std::ranges::stable_sort(ordered, {}, key);
    events_.work = std::move(ordered);
  }

  const model::Run& run_;
  Interval window_;
  std::vector<Use> uses_;    // by metric
  std::vector<Word> words_;  // by string
  model::SpanFinder spans_;
  Events events_;
  std::vector<Moment> faults_;
  double growth_ = 2;
};

}  // namespace

size_t events_to_read(const model::Run& run, const model::SegmentInfo& info) {
  constexpr std::string_view kWanted[] = {category::kGpuApi, category::kLock, category::kMpi,
                                          category::kOpenMp};
  const auto is_wanted = [&](model::StringId id) {
    return run.span_categories.contains(id) && std::ranges::count(kWanted, run.strings[id]) != 0;
  };
  const auto is_timed = [&](model::MetricId id) { return run.metrics[id].name != metric::kUntimedCalls; };
  const bool is_needed = info.gpu_work_count != 0 || info.counter_count != 0 ||
                         std::ranges::any_of(info.metrics, is_timed) ||
                         std::ranges::any_of(info.strings, is_wanted);
  return is_needed ? info.sample_count + info.span_count + info.counter_count : 0;
}

Events read_events(const model::Run& run, const Interval& window) {
  // Spans are stored by their starts, and waits by their ends.
  const int64_t margin = std::min(window.length() / 4, kSecond);
  const model::TimeRange times{window.start - margin, window.end + margin};
  const std::vector<model::SegmentInfo>& infos = run.segments.infos();
  std::vector<size_t> wanted;
  for (size_t index = 0; index < infos.size(); ++index) {
    if (infos[index].times.overlaps(times) && events_to_read(run, infos[index]) != 0) wanted.push_back(index);
  }
  Reader reader(run, window);
  Progress progress("reading what waited for what");
  for (size_t done = 0; done < wanted.size(); ++done) {
    progress.update(done, wanted.size());
    reader.read(*run.segments.load(wanted[done]), infos[wanted[done]].first_span,
                static_cast<double>(wanted.size()) / static_cast<double>(done + 1));
  }
  return reader.take();
}

}  // namespace wavelens::analysis::explain
