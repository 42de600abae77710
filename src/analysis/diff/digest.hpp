// What a comparison needs of one run, so that many need not be open at once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/diff/change.hpp"
#include "analysis/diff/matching.hpp"
#include "analysis/profile.hpp"

namespace wavelens::analysis::diff {

struct Digest {
  struct Node {
    uint32_t parent = 0;
    uint32_t function = 0;
    Amount own;
  };

  struct Readings {
    double sum = 0;
    double count = 0;
  };

  std::string title;   // as the user named it
  std::string ending;  // such as "exit status 1"; empty if it succeeded, or nothing is known
  Metric metric;
  std::string extent;  // see Coverage
  double wall_ns = 0;
  size_t ranks = 0;                // that passed the filter
  size_t threads = 0;              // that used a fair part of the metric
  std::optional<int64_t> samples;  // empty unless the metric was sampled, and their number is known

  bool lacks_kernel_times = false;  // as some tools' counter files do
  bool is_measured_in_part = false;

  std::vector<Name> functions;
  std::vector<Node> nodes{Node{}};  // a parent comes before its children, and the first is the root
  std::map<std::string, Amount> kernels;
  std::map<std::pair<std::string, std::string>, Readings> counters;  // by kernel and counter
  std::map<std::string, Amount> regions;

  Amount total() const;
};

// Throws Error if the run has no such metric.
Digest make_digest(const Selection& selection, const std::string& metric, const std::string& title);

// Sets its ranks and threads, which only scaling needs. That reads every sample.
void count_workers(const Selection& selection, Digest& digest);

// For each track, when it was inside a region of that name: in order of start.
std::map<model::TrackId, std::vector<model::Span>> outermost_visits(const Selection& selection,
                                                                    std::string_view region);

}  // namespace wavelens::analysis::diff
