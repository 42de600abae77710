// CUPTI's host side, which needs no GPU: from the names of counters to passes, and from raw readings to
// values.
#pragma once

#include <cupti_profiler_host.h>

#include <span>

#include "probes/cuda/detail/calls.hpp"
#include "probes/gpu/containers.hpp"
#include "probes/gpu/plan.hpp"

namespace wavelens::cuda {

struct Bytes {
  uint8_t* data = nullptr;
  size_t size = 0;

  Outcome allocate(size_t new_size);
  void release();
};

struct Chip {
  const char* name = nullptr;
  CUpti_ProfilerType use = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  Bytes availability;  // of its counters to this user, if that is known

  Outcome identify(uint32_t ordinal);
  Outcome open(CUpti_Profiler_Host_Object*& host) const;
};

void close_host(CUpti_Profiler_Host_Object*& host);

// Empty if the chip has no such counter. Otherwise what a name with no suffix gets, such as ".sum".
struct CounterFacts {
  const char* suffix = nullptr;
  const char* unit = "";
  const char* description = "";
};
CounterFacts facts_of(CUpti_Profiler_Host_Object* host, const char* name);

// For kernels, the first counter is always their duration.
class CounterSet {
 public:
  struct Objector {
    void* listener;
    void (*object)(void* listener, const char* cause, const char* remedy);
  };

  // Takes those of the plan's counters that can be had, and objects to the rest.
  Outcome choose(const Chip& chip, const gpu::Plan& plan, const Objector& objector);
  void release();

  const char** names() const { return names_.begin(); }
  size_t size() const { return names_.size(); }
  size_t passes() const { return passes_; }
  const Bytes& configuration() const { return configuration_; }

  // Of one range or sample, in the order of the names. They last until the next call.
  Outcome evaluate(const Bytes& readings, size_t index);
  std::span<const double> values() const { return values_; }

 private:
  bool add_if_known(const char* name);
  Outcome configure(const Chip& chip);
  Outcome keep_those_that_fit(const Chip& chip, const Objector& objector);

  CUpti_Profiler_Host_Object* host_ = nullptr;
  gpu::Vector<const char*> names_;
  gpu::Vector<double> values_;
  Bytes configuration_;
  size_t passes_ = 0;
};

}  // namespace wavelens::cuda
