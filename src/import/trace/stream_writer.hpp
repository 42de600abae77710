#pragma once

#include <future>
#include <span>
#include <string>

#include "import/trace/tables.hpp"

namespace wavelens::importers {

// The time of a sample that is a total.
constexpr int64_t kWholeRun = INT64_MIN;

// Writes processes' streams, one after another, giving each batch its own part of the tables. Another thread
// compresses a batch while the next is filled. All throw Error if writing fails.
class StreamWriter {
 public:
  StreamWriter(const Tables& tables, std::span<const Value> values) : tables_(tables), values_(values) {}

  void begin(std::string path, ProcessId process);
  void end();
  // Writes the run's own stream, and waits for all.
  void finish(std::string path, format::Batch about_run);

  void add_span(const Event& span, int64_t duration, ValuePlace more_values = {});
  void add_sample(TrackId track, MetricId metric, int64_t time, int64_t value, StackId stack);
  void add_counter(const Event& counter);

  bool is_full() const;
  void flush();

 private:
  // The ids that the rows of one table have in the current batch.
  class Places {
   public:
    uint32_t find(uint32_t id, const auto& add_row);
    bool has(uint32_t id) const { return id < places_.size() && places_[id] != kNone; }
    void clear();

   private:
    static constexpr uint32_t kNone = UINT32_MAX;

    std::vector<uint32_t> places_;
    std::vector<uint32_t> used_;
  };

  uint64_t ticks(int64_t time) const;
  format::StringId string(StringId id);
  uint32_t track(TrackId id);
  uint32_t location(FrameId id);
  format::StackId stack(StackId id);
  void submit(format::Batch batch);

  const Tables& tables_;
  std::span<const Value> values_;
  std::string path_;
  const ProcessRow* process_ = nullptr;
  format::Batch batch_;
  size_t text_bytes_ = 0;
  Places strings_;
  Places tracks_;
  Places metrics_;
  Places locations_;
  Places nodes_;
  std::vector<StackId> missing_nodes_;
  std::future<void> writing_;
};

}  // namespace wavelens::importers
