#pragma once

#include <ucontext.h>

#include "runtime/interrupts.hpp"
#include "runtime/late_ticks.hpp"
#include "runtime/stream.hpp"
#include "runtime/time_ledger.hpp"

namespace wavelens::runtime {

// Turns one thread's interruptions into samples. Only that thread calls it.
class Sampler {
 public:
  Sampler(Stream& stream, Interrupts& interrupts) : stream_(stream), interrupts_(interrupts) {}

  void begin();
  void on_interrupt(Interrupt interrupt, const ucontext_t& context);

  // Charges the time that the process took to get as far as the runtime.
  void charge_loading();
  // Charges the caller's stack with the time in the kernel that no tick has found. After set-up work of our
  // own, that would otherwise go to the program's first functions.
  void charge_set_up();
  // Charges what the thread has used since its last sample to that sample's stack, and returns its CPU clock.
  // If it never had a sample, that goes to `routine`, the function that it was started with, if there is one.
  int64_t charge_remainder(const void* routine);
  // For when the interrupts are about to be stopped and started again. That begins a new period, so a thread
  // that does it often would otherwise get no sample until it leaves off.
  void charge_before_restart(const ucontext_t& context);
  // Charges the stack that was just written with any period that ended, or tick or event that came, while the
  // stream was in use.
  void charge_deferred();
  bool has_deferred() const {
    return deferred_periods_.load(std::memory_order_relaxed) != 0 ||
           deferred_tick_.load(std::memory_order_relaxed) != Deferred::kNone;
  }

  // While one of these lives, the signal handler keeps off the stream. It is false if another already does.
  class StreamUse {
   public:
    explicit StreamUse(Sampler& sampler) : sampler_(sampler), is_first_(!sampler.is_stream_in_use_) {
      sampler_.is_stream_in_use_ = true;
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
    StreamUse(const StreamUse&) = delete;
    StreamUse& operator=(const StreamUse&) = delete;
    ~StreamUse() {
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (is_first_) sampler_.is_stream_in_use_ = false;
    }
    explicit operator bool() const { return is_first_; }

   private:
    Sampler& sampler_;
    bool is_first_;
  };

 private:
  enum class Deferred : uint8_t { kNone, kTick, kTickInSystemCall };

  void on_clock(Interrupt interrupt, const ucontext_t& context);
  void sample_events(const ucontext_t& context);
  bool has_due_events();
  void write_due_events();
  void on_period(const ucontext_t& context, uint64_t now);
  void on_tick(const ucontext_t& context, uint64_t now);
  void take_sample(const ucontext_t& context, uint64_t now, uint64_t flags = 0);
  uint64_t tick_flags() const;
  void write_due(uint64_t now, Patience patience, uint64_t flags = 0);
  void follow_pauses();
  bool has_time_to_write();
  bool is_near_period_end(uint64_t now) const;

  Stream& stream_;
  Interrupts& interrupts_;
  TimeLedger ledger_;
  LateTicks late_ticks_;
  volatile bool is_stream_in_use_ = false;
  std::atomic<uint32_t> deferred_periods_ = 0;
  std::atomic<Deferred> deferred_tick_ = Deferred::kNone;
  bool has_sampled_ = false;
  bool is_last_sample_sent_ = false;
  uint32_t interrupt_count_ = 0;
  uint32_t stopped_ticks_ = 0;
  uint64_t last_period_ticks_ = 0;
  uint64_t last_cost_ticks_ = 0;
  uint64_t rest_ticks_ = 0;  // how long after last_sample_ticks_ to take no sample
  uint64_t last_sample_ticks_ = 0;
  uint64_t last_event_cost_ticks_ = 0;
  uint64_t events_rest_until_ticks_ = 0;
};

}  // namespace wavelens::runtime
