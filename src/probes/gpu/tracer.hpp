// All that GPU vendors share: call paths, the tie between a call and its work, the clock, and losses. A
// vendor's probe only translates its library's callbacks into these calls.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "format/ring_records.hpp"
#include "probes/gpu/device_clock.hpp"
#include "probes/gpu/flusher.hpp"
#include "runtime/probe_host.hpp"

namespace wavelens::gpu {

struct Vendor {
  int64_t (*now_ns)();  // on the clock that stamps its work
  Flush flush;
  // An address in each library whose frames are only the way from the program's call to our callback.
  const void* plumbing[3];
};

// A call that puts work on a device.
struct Call {
  const char* name;
  uint64_t correlation;  // the vendor's number for the call, which its work also carries; never 0
};

// Something that a device did.
struct Work {
  ring::Category category;
  std::string_view name;
  uint64_t correlation;
  int64_t start_ns;  // 0 if it never ran or did not finish
  int64_t end_ns;
  uint32_t device;
  uint32_t queue;
  int64_t bytes = -1;
  std::span<const ring::SpanValue> values;
};

class Tracer {
 public:
  constexpr explicit Tracer(std::string_view source) : source_(source) {}

  // False if the process is not being recorded, and then nothing else may be called.
  bool connect();
  // Asks for the use of the vendor's library. `step_aside` must give it back: see stop(). False, with the
  // loss reported, if the program has it already.
  bool claim(void (*step_aside)());
  void start(const Vendor& vendor);
  // Takes the last records, before the vendor's library is left to a profiler in the program.
  void stop();

  // Around a call, on its thread. Calls may nest, as a runtime's goes through the driver's; the inner one is
  // then recorded only if its work carries another number.
  void enter(const Call& call);
  void leave(const Call& call, bool has_launched_kernel);

  // Make one for each buffer of records that the vendor delivers.
  class Delivery {
   public:
    explicit Delivery(Tracer& tracer);
    Delivery(const Delivery&) = delete;
    Delivery& operator=(const Delivery&) = delete;
    ~Delivery();

    void add(const Work& work);

   private:
    Tracer& tracer_;
    DeviceClock clock_;
    uint64_t unfinished_ = 0;
  };

  void count_dropped(uint64_t count) const;
  void report_loss(std::string_view reason, std::string_view remedy, uint64_t count = 1) const;
  // After a final flush: notices if the vendor's library has stopped telling us of work.
  void check_last_launch();

 private:
  DeviceClock read_clock();
  void report_displacement() const;

  std::string_view source_;
  const runtime::ProbeHost* host_ = nullptr;
  Vendor vendor_{};
  pthread_mutex_t clock_lock_ = PTHREAD_MUTEX_INITIALIZER;
  DeviceClock clock_;
  std::atomic<uint64_t> last_launch_ = 0;
  std::atomic<uint64_t> latest_delivered_ = 0;
};

}  // namespace wavelens::gpu
