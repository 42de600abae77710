#pragma once

#include <memory>
#include <string_view>

#include "record/paths.hpp"

namespace wavelens::record {

class RingTranslator;
struct Sighting;  // a thread's stack at one moment

struct CpuSample {
  uint64_t ticks = 0;
  int64_t ns = 0;
  bool is_fault = false;
};

// Puts what a thread of an OpenMP team does under the code that opened the region. What the thread was doing
// is known only when all rings have been read up to that moment, so samples are written a little later.
class Placer {
 public:
  virtual bool has_been_in_team(const RingTranslator& ring) = 0;
  // For the record that is being read.
  virtual Path place(const RingTranslator& ring, const Path& own) = 0;
  virtual KeptPath place(const RingTranslator& ring, KeptPath own) = 0;
  // False if the sample is left to the caller.
  virtual bool take_cpu_sample(const RingTranslator& ring, const CpuSample& sample, const Path& own) = 0;
  virtual void end_thread(const RingTranslator& ring, uint64_t ticks) = 0;

  // For what is seen from outside, at monotonic times.
  virtual std::shared_ptr<Sighting> see_blocked(const format::Track& thread, const Path& own) = 0;
  virtual std::shared_ptr<Sighting> see_runnable(const format::Track& thread, int64_t now_ns,
                                                 const Path& own) = 0;
  // The metric's name must be a constant.
  virtual void add_time(Sighting& sighting, const format::Track& thread, std::string_view metric,
                        int64_t now_ns, int64_t value_ns) = 0;

 protected:
  ~Placer() = default;
};

}  // namespace wavelens::record
