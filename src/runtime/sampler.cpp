#include "runtime/sampler.hpp"

#include "runtime/causal/pacing.hpp"
#include "runtime/causal/places.hpp"
#include "runtime/process.hpp"

namespace wavelens::runtime {
namespace {

// The calling thread's user time, and its user and system time, as the kernel encodes those clocks.
constexpr clockid_t kThreadUserClock = -3;
constexpr clockid_t kThreadCountedClock = -4;
constexpr uint64_t kRestPerCost = 5;

int64_t kernel_tick_ns = 0;

int64_t thread_cpu_ns() {
  return raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

TimeLedger::Tick read_tick(bool is_leaving_system_call, bool is_near_period_end) {
  return {thread_cpu_ns(), raw_clock_ns(kThreadUserClock), raw_clock_ns(kThreadCountedClock),
          is_leaving_system_call, is_near_period_end};
}

}  // namespace

void Sampler::begin() {
  ledger_.begin(process.settings.session.period_ns);
  late_ticks_ = {};
  is_stream_in_use_ = false;
  deferred_periods_ = 0;
  deferred_tick_ = Deferred::kNone;
  has_sampled_ = is_last_sample_sent_ = false;
  interrupt_count_ = stopped_ticks_ = 0;
  last_cost_ticks_ = rest_ticks_ = 0;
}

void Sampler::on_interrupt(Interrupt interrupt, const ucontext_t& context) {
  if (is_stream_in_use_) {
    if (interrupt == Interrupt::kPeriod) deferred_periods_.fetch_add(1, std::memory_order_relaxed);
    if (interrupt == Interrupt::kTick) {
      deferred_tick_ =
          unwind::arch::is_leaving_system_call(context) ? Deferred::kTickInSystemCall : Deferred::kTick;
    }
    return;
  }
  // Any interrupt may stand for an event's too, as the kernel drops a signal whose like is pending.
  sample_events(context);
  if (interrupt != Interrupt::kEvent) on_clock(interrupt, context);
  for (SampledEvent& event : interrupts_.events()) event.skip();  // those were our own doing
}

bool Sampler::has_due_events() {
  bool has_any = false;
  for (SampledEvent& event : interrupts_.events()) {
    if (event.take_refusal()) {
      const ring::EventRecord record{0, 0, static_cast<uint32_t>(&event - interrupts_.events().data()), 1};
      stream_.write_topic(ring::Topic::kEvent, std::as_bytes(std::span(&record, 1)), {}, false,
                          Patience::kNone);
    }
    if (event.collect() == 0) continue;
    if (process.channel.pauses() == 0) {
      has_any = true;
    } else {
      event.settle();
    }
  }
  return has_any;
}

// It rests as take_sample() does, but only after slow unwinding: a short period is the user's choice.
void Sampler::sample_events(const ucontext_t& context) {
  if (!has_due_events()) return;
  const uint64_t now = process.ticks();
  if (now < events_rest_until_ticks_) return;
  stream_.choose_stack(unwind::Registers::of_context(context));
  write_due_events();

  const uint64_t cost = process.ticks() - now;
  const uint64_t steady_cost = std::min(cost, last_event_cost_ticks_);
  last_event_cost_ticks_ = cost;
  if (steady_cost > process.settings.session.ticks_per_ms / 10)
    events_rest_until_ticks_ = now + kRestPerCost * steady_cost;
}

// What does not fit in the ring stays due.
void Sampler::write_due_events() {
  const std::span<SampledEvent> events = interrupts_.events();
  for (uint32_t i = 0; i < events.size(); ++i) {
    const ring::EventRecord record{process.ticks(), events[i].due(), i, 0};
    if (record.count == 0) continue;
    if (stream_.write_topic(ring::Topic::kEvent, std::as_bytes(std::span(&record, 1)), {}, true,
                            Patience::kNone)) {
      events[i].settle();
    } else {
      process.channel.count(ring::Mishap::kSampleDelayed);
    }
  }
}

void Sampler::on_clock(Interrupt interrupt, const ucontext_t& context) {
  // Often at first, when threads get their names, and then seldom.
  const uint32_t count = ++interrupt_count_;
  if ((count & (count - 1)) == 0 || count % 256 == 0) stream_.check_thread_name();

  if (interrupt == Interrupt::kPeriod) {
    on_period(context, process.ticks());
  } else {
    on_tick(context, process.ticks());
    follow_pauses();
  }
}

void Sampler::follow_pauses() {
  constexpr uint32_t kTicksBeforeDozing = 50;
  if ((process.channel.pauses() & ring::kMayBeLong) == 0) {
    stopped_ticks_ = 0;
    interrupts_.wake();
  } else if (++stopped_ticks_ >= kTicksBeforeDozing) {
    interrupts_.doze();
  }
}

// The ledger runs on through a pause, so that the time of the pause is not charged after it.
// Ask once, before choosing a stack: a pause can begin at any moment, and a chosen stack must be written.
bool Sampler::has_time_to_write() {
  if (ledger_.due_ns() <= 0) return false;
  if (process.channel.pauses() == 0) return true;
  ledger_.settle();
  return false;
}

void Sampler::on_period(const ucontext_t& context, uint64_t now) {
  last_period_ticks_ = now;
  ledger_.on_period();
  if (ledger_.has_missed_ticks()) ledger_.take_backlog(thread_cpu_ns());
  take_sample(context, now);
}

void Sampler::on_tick(const ucontext_t& context, uint64_t now) {
  deferred_tick_ = Deferred::kNone;  // this one stands for it
  TimeLedger::Tick tick = read_tick(unwind::arch::is_leaving_system_call(context), is_near_period_end(now));
  if (!interrupts_.has_perf_event()) {
    tick.cpu_ns = late_ticks_.on_time(tick.cpu_ns, raw_clock_ns(CLOCK_MONOTONIC), tick.is_leaving_system_call,
                                      kernel_tick_ns);
  }
  switch (ledger_.on_tick(tick, interrupts_.has_perf_event())) {
    case TimeLedger::Verdict::kSkip:
      return;
    case TimeLedger::Verdict::kSample:
      return take_sample(context, now,
                         tick_flags() | (ledger_.is_in_fault() ? uint64_t{ring::SampleRecord::kInFault} : 0));
    case TimeLedger::Verdict::kSignalWasBlocked:
      if (!has_time_to_write()) return;
      stream_.choose_label(ring::Label::kSignalBlocked);
      return write_due(now, Patience::kNone);
  }
}

uint64_t Sampler::tick_flags() const {
  const bool is_untypical = interrupts_.has_perf_event() && ledger_.is_mostly_in_user_mode();
  return is_untypical ? uint64_t{ring::SampleRecord::kUntypical} : 0;
}

bool Sampler::is_near_period_end(uint64_t now) const {
  constexpr uint64_t kSignalDeliveryNs = 30 * kMicrosecond;
  const ring::Session& session = process.settings.session;
  const uint64_t margin = kSignalDeliveryNs * session.ticks_per_ms / kMillisecond;
  const uint64_t period = uint64_t{session.period_ns} * session.ticks_per_ms / kMillisecond;
  const uint64_t elapsed = now - last_period_ticks_;
  return elapsed < margin || elapsed - (period - margin) < 2 * margin;
}

// A very deep stack can take longer to unwind than a period lasts. Resting in proportion keeps the program
// running, and the time is carried to the next sample. One slow sample alone was only preempted, or cold.
void Sampler::take_sample(const ucontext_t& context, uint64_t now, uint64_t flags) {
  if (!has_time_to_write() || now - last_sample_ticks_ < rest_ticks_) return;
  stream_.choose_stack(unwind::Registers::of_context(context));
  const int64_t cpu_ns = ledger_.due_ns();
  write_due(now, Patience::kNone, flags);
  has_sampled_ = true;

  const uint64_t cost = process.ticks() - now;
  rest_ticks_ = kRestPerCost * std::min(cost, last_cost_ticks_);
  last_cost_ticks_ = cost;
  last_sample_ticks_ = now;
  if (causal::board != nullptr && is_last_sample_sent_)
    causal::pace_sample(causal::place_of_sample(stream_, cpu_ns), cpu_ns);
}

void Sampler::write_due(uint64_t now, Patience patience, uint64_t flags) {
  is_last_sample_sent_ = stream_.write_sample(now, ledger_.due_ns(), flags, patience);
  if (is_last_sample_sent_) {
    ledger_.settle();
  } else {
    process.channel.count(ring::Mishap::kSampleDelayed);
  }
}

void Sampler::charge_loading() {
  timespec resolution{};
  raw_syscall(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
  kernel_tick_ns = to_ns(resolution);
  const TimeLedger::Tick tick = read_tick(false, false);
  ledger_.on_tick(tick, false);
  ledger_.take_all(tick.cpu_ns);
  if (!has_time_to_write()) return;
  stream_.choose_stack(unwind::Registers::here());
  stream_.keep_outermost(1);
  stream_.add_innermost(ring::label_frame(ring::Label::kLoading));
  write_due(process.ticks(), Patience::kLastWord, ring::SampleRecord::kIncludesOldImage);
}

void Sampler::charge_set_up() {
  const StreamUse use(*this);
  if (!use) return;
  ledger_.take_all(thread_cpu_ns());
  if (!has_time_to_write()) return;
  stream_.choose_stack(unwind::Registers::here());
  write_due(process.ticks(), Patience::kNone, ring::SampleRecord::kUntypical);
}

int64_t Sampler::charge_remainder(const void* routine) {
  const StreamUse use(*this);
  const int64_t cpu_ns = thread_cpu_ns();
  if (!use) return cpu_ns;
  stream_.check_thread_name();
  ledger_.take_all(cpu_ns);
  if (!has_time_to_write()) return cpu_ns;
  uint64_t flags = 0;
  if (ledger_.due_ns() > ledger_.longest_silence()) {
    stream_.choose_label(ring::Label::kSignalBlocked);
  } else if (!has_sampled_) {
    constexpr size_t kThreadStartFrames = 2;  // clone and start_thread
    stream_.choose_stack(unwind::Registers::here());
    stream_.keep_outermost(routine == nullptr ? 1 : kThreadStartFrames);
    stream_.add_innermost_function(routine);
    stream_.add_innermost(ring::label_frame(ring::Label::kTooShort));
  } else if (is_last_sample_sent_) {
    flags = ring::SampleRecord::kLikeTheLast;
  }
  write_due(process.ticks(), Patience::kLastWord, flags);
  return cpu_ns;
}

void Sampler::charge_before_restart(const ucontext_t& context) {
  if (is_stream_in_use_) return;
  sample_events(context);
  ledger_.take_all(thread_cpu_ns());
  if (ledger_.due_ns() >= process.settings.session.period_ns) take_sample(context, process.ticks());
}

void Sampler::charge_deferred() {
  if (has_due_events()) write_due_events();
  if (!has_deferred()) return;
  const uint32_t periods = deferred_periods_.exchange(0);
  for (uint32_t i = 0; i < periods; ++i) ledger_.on_period();
  if (const Deferred tick = deferred_tick_.exchange(Deferred::kNone); tick != Deferred::kNone) {
    // How near a period's end it came is no longer known, so it is doubted.
    ledger_.on_tick(read_tick(tick == Deferred::kTickInSystemCall, true), interrupts_.has_perf_event());
  }
  if (has_time_to_write()) write_due(process.ticks(), Patience::kNone, periods == 0 ? tick_flags() : 0);
}

}  // namespace wavelens::runtime
