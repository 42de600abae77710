#include "analysis/timeline/build.hpp"

#include <cmath>
#include <tuple>

#include "analysis/counter_rules.hpp"
#include "analysis/timeline/gather.hpp"
#include "analysis/timeline/sample_shaper.hpp"
#include "analysis/timeline/span_groups.hpp"
#include "analysis/timeline/strip_writer.hpp"
#include "base/clock.hpp"
#include "base/log.hpp"

namespace wavelens::analysis::timeline {
namespace {

// A shaper turns a lane's sorted events into the items of its strips, by calling `emit(strip, item)`.

class RowShaper {
 public:
  void add(const Item& span, const auto& emit) {
    size_t row = 0;
    while (row < kMostRows - 1 && free_from_[row] > span.ts) ++row;
    free_from_[row] = std::max(span.end, span.ts + 1);
    emit(row, span);
  }
  void finish(const auto&) {}

 private:
  std::vector<int64_t> free_from_ = std::vector<int64_t>(kMostRows, INT64_MIN);
};

// Gives each value the time for which it holds. That of a first rate is not known.
class CounterShaper {
 public:
  CounterShaper(Course course, int64_t end) : course_(course), end_(end) {}

  void add(const Item& reading, const auto& emit) {
    const std::optional<Item> last = std::exchange(last_, reading);
    if (!last) return;
    if (course_ == Course::kRate) return emit(0, {last->ts, reading.ts, reading.content});
    if (course_ == Course::kLevel) return emit(0, {last->ts, reading.ts, last->content});
    if (reading.ts == last->ts) return;
    const double rise = std::bit_cast<double>(reading.content) - std::bit_cast<double>(last->content);
    const double rate = rise * kSecond / static_cast<double>(reading.ts - last->ts);
    if (std::isfinite(rate)) emit(0, {last->ts, reading.ts, std::bit_cast<uint64_t>(rate)});
  }
  void finish(const auto& emit) {
    if (last_ && course_ == Course::kLevel) emit(0, {last_->ts, end_, last_->content});
  }

 private:
  Course course_;
  int64_t end_;
  std::optional<Item> last_;
};

class LaneWriter {
 public:
  LaneWriter(const model::Run& run, Gathered& gathered, IndexFile& file)
      : run_(run), gathered_(gathered), file_(file), gpu_(gathered.times), total_(gathered.links.size(0)) {
    for (const GatheredLane& entry : gathered.lanes) total_ += 2 * entry.lane.count;
  }

  void write(Lane& lane, size_t list) {
    if (lane.kind == LaneKind::kSpans) write_spans(lane, list);
    if (lane.kind == LaneKind::kStacks) write_stacks(lane, list);
    if (lane.kind == LaneKind::kCounter) write_counter(lane, list);
  }

  StripPlace write_links() {
    const StripPlace place{file_.size(), gathered_.links.size(0)};
    RecordWriter<Link> writer(file_, place.count);
    gathered_.links.for_each(0, [&](const Link& link) {
      step();
      writer.add(link);
    });
    return place;
  }

  const LoadProfile& gpu() const { return gpu_; }

 private:
  void write_spans(Lane& lane, size_t list) {
    const bool is_gpu_work = lane.name == kGpuWorkGroup;
    int64_t busy_until = INT64_MIN;
    lane.strips = write_strips<SpanBlock>(list, RowShaper(), [&](const Item& span) {
      if (span.end <= busy_until) return;
      const Interval further{std::max(span.ts, busy_until), span.end};
      model::add_to(lane.busy, further.length());
      if (is_gpu_work) gpu_.add(further);
      busy_until = span.end;
    });
    lane.depth = static_cast<uint32_t>(lane.strips.size());
  }

  void write_stacks(Lane& lane, size_t list) {
    const SampleShaper shaper(run_.paths, gathered_.times);
    lane.strips = write_strips<SampleBlock>(list, shaper, [](const Item&) {});
    lane.strips.resize(kThreadStates);
  }

  void write_counter(Lane& lane, size_t list) {
    const Course course = course_of(run_.tracks[lane.track].kind, lane.name);
    lane.unit = counter_unit(run_, lane.track, lane.name) + (course == Course::kTotal ? "/s" : "");
    lane.min = lane.max = NAN;
    // GPU memory stays allocated after its last change, for as long as its process lives.
    const model::TrackId process = run_.tracks[lane.track].parent;
    const CounterShaper shaper(course,
                               gathered_.last_readings[process == model::kNoTrack ? lane.track : process]);
    lane.strips = write_strips<CounterBlock>(list, shaper, [&](const Item& point) {
      lane.min = std::fmin(lane.min, std::bit_cast<double>(point.content));
      lane.max = std::fmax(lane.max, std::bit_cast<double>(point.content));
    });
  }

  // The list is shaped twice, because a strip's place in the file depends on the lengths of all.
  template <class Block>
  std::vector<StripPlace> write_strips(size_t list, const auto& shaper, const auto& note) {
    std::vector<size_t> counts;
    shape(list, shaper, [&](size_t strip, const Item&) {
      if (strip >= counts.size()) counts.resize(strip + 1);
      ++counts[strip];
    });
    std::vector<StripWriter<Block>> writers;
    std::vector<StripPlace> places;
    places.reserve(counts.size());
    for (const size_t count : counts) places.push_back(writers.emplace_back(file_, count).place());
    shape(list, shaper, [&](size_t strip, const Item& item) {
      writers[strip].add(item);
      note(item);
    });
    return places;
  }

  void shape(size_t list, auto shaper, const auto& emit) {
    gathered_.items.for_each(list, [&](const Item& event) {
      step();
      shaper.add(event, emit);
    });
    shaper.finish(emit);
  }

  void step() {
    constexpr uint64_t kStepsBetweenUpdates = 1 << 16;
    if (done_++ % kStepsBetweenUpdates == 0) progress_.update(done_, total_);
  }

  const model::Run& run_;
  Gathered& gathered_;
  IndexFile& file_;
  LoadProfile gpu_;
  Progress progress_{"indexing the timeline"};
  uint64_t done_ = 0;
  uint64_t total_;
};

}  // namespace

Contents build_timeline(const model::Run& run, IndexFile& file, IndexFile& spill, size_t most_held) {
  Gathered gathered = gather(run, spill, most_held);
  std::sort(gathered.lanes.begin(), gathered.lanes.end(), [](const GatheredLane& a, const GatheredLane& b) {
    return std::tie(a.lane.track, a.lane.kind, a.rank, a.lane.name) <
           std::tie(b.lane.track, b.lane.kind, b.rank, b.lane.name);
  });
  Contents contents{gathered.times};
  LaneWriter writer(run, gathered, file);
  for (GatheredLane& entry : gathered.lanes) {
    writer.write(entry.lane, entry.list);
    if (!entry.lane.strips.empty()) contents.lanes.push_back(std::move(entry.lane));
  }
  contents.links = writer.write_links();
  contents.kinds = std::move(gathered.kinds);
  contents.cpu = gathered.cpu.means();
  contents.gpu = writer.gpu().means();
  return contents;
}

}  // namespace wavelens::analysis::timeline
