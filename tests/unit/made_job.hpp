// Recordings of a job with exactly known messages.
#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "format/chunk_file.hpp"
#include "format/directory.hpp"
#include "format/parallel_names.hpp"
#include "model/recording.hpp"
#include "scratch_directory.hpp"

#include "base/text.hpp"
#include "format/batch_builder.hpp"

namespace wavelens {

// Times are true nanoseconds since the start. Each rank has one thread, and stamps them by its own clock.
class JobMaker {
 public:
  static constexpr int64_t kStart = 1'700'000'000'000'000'000;

  struct Rank {
    format::Process process;
    std::function<double(double)> clock_error = [](double) { return 0.0; };
    format::BatchBuilder builder;
    bool is_closed = true;
  };

  explicit JobMaker(int count) {
    for (int rank = 0; rank < count; ++rank) {
      ranks.push_back({{.host = "node",
                        .pid = 100U + rank,
                        .name = "app",
                        .rank = rank,
                        .rank_count = static_cast<uint32_t>(count)}});
    }
  }

  // A path is labels, as in "main;solve".
  void span(int rank, std::string_view category, std::string_view name, int64_t start, int64_t end,
            std::string_view path, const std::map<std::string_view, int64_t>& values, int64_t bytes = 8) {
    format::BatchBuilder& builder = ranks[rank].builder;
    format::Batch& batch = builder.batch();
    for (const auto& [key, value] : values)
      batch.span_values.push_back({static_cast<uint32_t>(batch.spans.size()), builder.string(key), value});
    batch.spans.push_back({thread(rank), ticks(rank, start),
                           static_cast<int64_t>(ticks(rank, end) - ticks(rank, start)),
                           builder.string(category), builder.string(name), bytes, stack(rank, path)});
  }

  void send(int from, int to, int64_t start, int64_t end, std::string_view path = "main", int64_t bytes = 8) {
    span(from, "mpi", "MPI_Send", start, end, path,
         {{"comm", 0}, {"peer", to}, {"tag", 0}, {"sent", sent_[{from, to}]++}}, bytes);
  }

  void receive(int to, int from, int64_t start, int64_t end, std::string_view path = "main",
               std::string_view category = "mpi") {
    span(to, category, "MPI_Recv", start, end, path,
         {{"comm", 0}, {"peer", from}, {"tag", 0}, {"received", received_[{from, to}]++}});
  }

  // Its root, if it has one, is rank 0.
  void collective(int rank, int64_t start, int64_t end, std::string_view path = "main",
                  format::Flow flow = format::Flow::kAll) {
    span(rank, "mpi", "MPI_Collective", start, end, path,
         {{"comm", 0},
          {"comm_size", std::ssize(ranks)},
          {"flow", static_cast<int64_t>(flow)},
          {flow == format::Flow::kAll ? "none" : "root", 0},
          {"collective", collectives_[rank]++}});
  }

  void sample(int rank, std::string_view path, int64_t ts, int64_t value) {
    format::BatchBuilder& builder = ranks[rank].builder;
    builder.batch().samples.push_back(
        {thread(rank), builder.metric({"cpu_time", "ns", "sum"}), ticks(rank, ts), value, stack(rank, path)});
  }

  void flush(int rank, bool is_last = false) {
    format::Batch batch = ranks[rank].builder.take();
    batch.process = {ranks[rank].process};
    batch.is_last = is_last;
    append(format::process_stream_path(path(), batch.process[0]), batch);
  }

  void recorder(uint32_t pid, std::vector<format::Fact> facts) const {
    facts.push_back({"wavelens_version", "0.1.0"});
    append(format::recorder_stream_path(path(), "node", pid), {.facts = facts, .is_last = true});
  }

  // A rank whose pid is 0 is left out.
  std::string write() {
    if (format::stream_paths(path()).empty() ||
        !format::stream_paths(path()).back().starts_with(path() + "/recorder"))
      recorder(1, {{"start_unix_ns", std::to_string(kStart)}, {"host", ranks[0].process.host}});
    for (size_t rank = 0; rank < ranks.size(); ++rank) {
      if (ranks[rank].process.pid != 0) flush(static_cast<int>(rank), ranks[rank].is_closed);
    }
    return path();
  }

  model::Run open() { return model::open_recording(write()); }

  std::deque<Rank> ranks;

 private:
  std::string path() const { return directory_ / "job.wl"; }

  void append(const std::string& file, const format::Batch& batch) const {
    ASSERT_EQ(make_directories(path()), 0);
    ASSERT_EQ(format::append_chunk(file, format::encode(batch)), 0);
  }

  uint64_t ticks(int rank, int64_t time) const {
    return kStart + time + std::llround(ranks[rank].clock_error(static_cast<double>(time)));
  }

  uint32_t thread(int rank) {
    return ranks[rank].builder.track({1, format::TrackKind::kThread, "main", ranks[rank].process.pid});
  }

  format::StackId stack(int rank, std::string_view path) {
    format::BatchBuilder& builder = ranks[rank].builder;
    format::StackId id = 0;
    for (const std::string_view label : split(path, ';'))
      id = builder.node(id, builder.label_location(label));
    return id;
  }

  ScratchDirectory directory_;
  std::map<std::pair<int, int>, int64_t> sent_;
  std::map<std::pair<int, int>, int64_t> received_;
  std::map<int, int64_t> collectives_;
};

}  // namespace wavelens
