#include "record/gpu/counter_passes.hpp"

namespace wavelens::record {

void CounterPasses::begin_next() {
  ++current_;
  for (auto& [kernel, launches] : kernels_) launches.next = 0;
}

bool CounterPasses::merge(const Kernel& kernel, format::CounterValues& values) {
  Launches& launches = kernels_[kernel];
  if (launches.next == launches.all.size()) launches.all.emplace_back();
  Launch& launch = launches.all[launches.next++];
  values.merge(launch.values);
  launch.values = values;
  return launch.runs++ == current_;
}

}  // namespace wavelens::record
