#pragma once

#include <memory>
#include <vector>

#include "analysis/calls/counts.hpp"
#include "analysis/views/flat.hpp"
#include "analysis/views/kernels.hpp"
#include "analysis/views/trees.hpp"

namespace wavelens::analysis {

struct Sheet;
namespace explain {
struct Explanation;
}

// What the recorder noted about the run, such as its command, is in the run's facts.
struct Summary {
  int64_t processes = 0;
  int64_t threads = 0;
  int64_t cpu_time = 0;
  int64_t cpu_samples = 0;
  int64_t program_cpu_time = 0;  // like the rest of the wall time, without wavelens's own threads
  // Each is -1 where it was not measured.
  int64_t wait_time = -1;
  int64_t runnable_time = -1;
  int64_t gil_wait_time = -1;

  // Of the metric that was asked for.
  int64_t total = 0;
  int64_t events = 0;
  int64_t incomplete = 0;  // the part whose stacks do not reach their root
  FlatView functions;
  std::vector<TreeRow> hot_path;

  KernelsView gpu;
  CallCounts calls;

  // Neither is null in a report. They are empty unless all threads are selected.
  std::shared_ptr<const explain::Explanation> explanation;
  std::shared_ptr<const Sheet> findings;
};

// The limits apply to the functions and to the GPU work.
Summary summarize(const Selection& selection, const Metric& metric, Order order, const Limits& limits);

}  // namespace wavelens::analysis
