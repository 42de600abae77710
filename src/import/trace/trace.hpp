// What readers fill. It takes events in any order and in bounded memory, and makes a recording of them.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/pair_ids.hpp"
#include "import/input.hpp"
#include "import/trace/tables.hpp"

namespace wavelens::importers {

struct Span {
  TrackId track = 0;
  int64_t start = 0;     // in nanoseconds, as all times are
  int64_t duration = 0;  // a negative one counts as 0
  StringId category = 0;
  StringId name = 0;   // that of GPU work may be mangled
  int64_t bytes = -1;  // -1 where it does not apply
  // With a frame it is a call. Its path is then those of the calls round it on its track, and that frame; and
  // the time that it spends outside further calls becomes samples of wall_time.
  FrameId frame = 0;
  StackId stack = 0;  // its path, if the file gives one
  // A span whose `link_in` is another's `link_out`, in the same process, was caused by it, and takes its path
  // unless it has one. Any number but 0 will do. A cause may have many effects.
  uint64_t link_out = 0;
  uint64_t link_in = 0;
};

// Every id lasts as long as the trace. Beyond a limit, a method throws Error.
class Trace {
 public:
  static constexpr size_t kLongestText = 1 << 20;    // the rest of a name is dropped
  static constexpr size_t kMostValues = UINT16_MAX;  // of a span; likewise
  static constexpr size_t kMostProcesses = 1 << 17;
  static constexpr size_t kMostTracks = 1 << 20;
  static constexpr size_t kMostMetrics = 1 << 12;
  static constexpr int64_t kFurthestTime = int64_t{1} << 61;  // times and durations stop at it

  static constexpr const char* kRunStream = "/recorder.wlstream";  // which has the facts and losses

  // Its working files go there, if they can.
  explicit Trace(const std::string& directory);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  StringId string(std::string_view text) { return tables_.strings.intern(text.substr(0, kLongestText)); }
  std::string_view text(StringId id) const { return tables_.strings[id]; }

  // Each call adds one. One that gets no event is left out, unless it is a device. Both can be changed until
  // the end.
  ProcessId add_process(format::Process process = {});
  TrackId add_track(ProcessId process, format::Track track);  // its key is ignored
  format::Process& process(ProcessId id) { return tables_.processes[id].process; }
  format::Track& track(TrackId id) { return tables_.tracks[id].track; }
  ProcessId process_of(TrackId id) const { return tables_.tracks[id].process; }
  // Is added to all of the process's times, whenever they were given.
  void set_time_shift(ProcessId id, int64_t shift);

  MetricId metric(std::string_view name, std::string_view unit);  // "ns", "bytes" or "count"
  FrameId frame(const Frame& frame);
  FrameId frame_named(StringId function) { return frame({.function = function}); }
  StackId stack(StackId parent, FrameId frame);

  void add_span(const Span& span, std::span<const Value> values = {});
  // A span in two events. An end closes the latest open beginning on its track, and adds its values and links
  // to it. The duration is ignored, and of an end the names too.
  void begin_span(const Span& span, std::span<const Value> values = {});
  void end_span(const Span& end, std::span<const Value> values = {});
  // Gives a link to the track's innermost span at that time, or with kLinkInToNext to its next span.
  void add_link(EventKind kind, TrackId track, int64_t time, uint64_t link);
  // With no time it is a total over the whole run.
  void add_sample(TrackId track, MetricId metric, std::optional<int64_t> time, int64_t value, StackId stack);
  void add_counter(TrackId track, StringId name, int64_t time, double value);
  // These stay in memory: sum them first.
  void add_instruction(ProcessId process, const format::Instruction& instruction);

  void set_fact(std::string_view key, std::string_view value);
  // For the user, whenever the files are opened. One with the same subject replaces it.
  void set_note(std::string_view subject, std::string_view text) {
    set_fact(std::string(format::fact::kImportNotePrefix).append(subject), text);
  }
  // Those with the same reason add up, so it should not name a row.
  void add_loss(std::string reason, std::string remedy, uint64_t count = 1);
  // Runs `read`. If that throws Damage, what it has added stays, and the rest becomes a loss.
  void salvage(const Input& input, const std::function<void()>& read);

  uint64_t event_count() const { return event_count_; }
  std::optional<int64_t> earliest_time() const;  // of the events so far, with their shifts
  const std::vector<format::Loss>& losses() const;

  // Writes the streams into an empty directory, and ends the trace's use.
  void write(const std::string& recording);

 private:
  struct Store;

  void add(Event event);
  Event event_of(const Span& span, std::span<const Value> values, EventKind kind, int64_t order);

  Tables tables_;
  PairIds function_ids_[std::size(format::kFrameKindNames)];
  PairIds line_ids_;
  PairIds frame_ids_;
  uint32_t pair_count_ = 0;
  PairIds node_ids_;
  uint64_t event_count_ = 0;
  std::unique_ptr<Store> store_;
};

}  // namespace wavelens::importers
