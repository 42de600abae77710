// What AMD's kernels and copies become, whichever format they came in.
#pragma once

#include <map>
#include <string>

#include "import/amd/records.hpp"
#include "import/gpu_terms.hpp"

namespace wavelens::importers::amd {

class KernelValues {
 public:
  explicit KernelValues(Trace& trace) : trace_(trace), names_(trace) {}

  // Appends all but its counters.
  void add(const Dispatch& dispatch, std::vector<Value>& values);

 private:
  Trace& trace_;
  GpuValueNames names_;
  std::map<StringId, bool> is_communication_;
};

struct Route {
  std::string_view direction;  // one of format::direction
  Agent worker;                // on whose track it goes; the host, if neither end is a GPU
};

Route route_of(const Copy& copy);

constexpr std::string_view kCopiesQueue = "copies";
std::string numbered_queue(int64_t number);
std::string queue_track_name(int32_t device, std::string_view queue);

}  // namespace wavelens::importers::amd
