// What one reading of some streams leaves behind. It has no names yet, and the times of its streams' own
// clocks. Digests of neighbouring streams can be made apart and then joined, which gives the same as one of
// all.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/path_builder.hpp"
#include "model/run.hpp"
#include "record/seal/hits.hpp"

namespace wavelens::model {

struct StreamDigest {
  static constexpr uint32_t kNoProcess = UINT32_MAX;

  Facts facts;
  uint32_t process = kNoProcess;  // index into Run::processes
  TimeRange times;
  bool is_recorders = false;
  bool is_unfinished = false;
  ClockShift shift;
};

// Where ends of messages or collectives are.
struct Site {
  TrackId track = 0;
  StackId stack = 0;
};

struct Digest {
  Run run;                  // it lacks paths, segments and facts, and its stacks are the nodes of `addresses`
  format::Batch addresses;  // see AddressTree
  std::vector<SegmentInfo> segments;
  std::vector<StreamDigest> streams;
  std::set<StringId> gpu_names;
  std::vector<Site> sites;
  record::Hits hits;
  uint64_t batch_count = 0;
  int open_error = 0;  // the errno of a file that could not be read

  std::string_view host_of(const StreamDigest& stream) const;
  void add_loss(const format::Loss& loss);
};

struct FinishOptions {
  bool keeps_interpreter = false;
  size_t cache_bytes = SegmentStore::kDefaultCacheBytes;
  // Those of the spans from `first` on, as they were stored: with Unix times, and a site for the other's
  // stack.
  std::function<std::vector<Match>(SpanId first, size_t count)> read_matches;
};

// Its run must have its facts by now. Each segment must know how to read its batch.
Run finish_run(Digest digest, NamesByModule names, const FinishOptions& options);

}  // namespace wavelens::model
