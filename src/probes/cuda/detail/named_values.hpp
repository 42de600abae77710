#pragma once

#include "probes/cuda/detail/counter_set.hpp"
#include "probes/cuda/detail/kinds.hpp"

namespace wavelens::cuda {

// A set of counters whose names the recorder has been told.
struct NamedValues {
  CounterSet set;
  gpu::Vector<ring::GpuCounterValue> values;

  // False, with the loss reported, if there is nothing to count.
  bool choose(const Chip& chip, const char* loss) {
    if (!check(set.choose(chip, plan, {nullptr, report_refused_counter}), loss)) return false;
    for (const char* name : std::span(set.names(), set.size())) {
      if (!values.push({measurements.define_term(name), 0})) return check(kNoMemory, loss);
    }
    return !values.empty();
  }

  Outcome evaluate(const Bytes& readings, size_t index) {
    const Outcome outcome = set.evaluate(readings, index);
    for (size_t i = 0; i < values.size(); ++i) values.begin()[i].value = set.values()[i];
    return outcome;
  }

  void release() {
    set.release();
    values.release();
  }
};

}  // namespace wavelens::cuda
