#include "runtime/probe_host.hpp"

#include <utility>

#include "base/hash.hpp"
#include "format/gpu_records.hpp"
#include "runtime/causal/pacing.hpp"
#include "runtime/event_writing.hpp"
#include "runtime/handoff.hpp"
#include "runtime/libc.hpp"
#include "runtime/own_threads.hpp"
#include "runtime/signals.hpp"
#include "runtime/trace_host.hpp"

namespace wavelens::runtime {
namespace {

constexpr uint32_t kEventsForEachCatchUp =
    31;  // the full way charges the samples that the quick one held off

std::atomic<void (*)()> probe_steps_aside;
std::atomic<bool> is_probe_dismissed;
thread_local bool is_thread_quiet = false;
thread_local uint32_t quick_events_left = 0;

template <class Write>
void with_gpu_stream(Write write) {
  if (!may_write_events()) return;
  if (Thread* thread = Thread::current()) {
    follow_signal_change();  // a driver's threads, and ours, block all signals once and for good
    const Sampler::StreamUse use(thread->sampler);
    if (use && write(thread->stream)) {
      const Stream::OwnPath own_path(thread->stream);
      return thread->sampler.charge_deferred();
    }
  } else if (write_to_spare([](Stream& spare, void* it) { return (*static_cast<Write*>(it))(spare); },
                            &write)) {
    return;
  }
  process.channel.count(ring::Mishap::kSpanDropped);
}

void write_gpu_event(ring::EventHead head, std::string_view name, std::span<const uint64_t> words,
                     std::string_view tail, const CallOrigin& origin) {
  with_gpu_stream([&](Stream& stream) { return stream.write_gpu_event(head, name, words, tail, origin); });
}

void write_loss(std::string_view source, std::string_view reason, std::string_view remedy, uint64_t count) {
  const std::string_view texts[] = {source, reason, remedy};
  with_gpu_stream([&](Stream& stream) { return stream.write_loss(count, texts); });
}

// Readers know our thread by its name, and it may never be sampled.
void count_and_name_own_thread(int change) {
  count_own_thread(change);
  if (change > 0 && Thread::current() != nullptr)
    with_gpu_stream([](Stream& stream) { return stream.tell_thread_name(); });
}

void expect_bursts() {
  if (process.is_recording) process.channel.header().expects_bursts = 1;
  make_spare();
}

void attach(void (*flush)(bool)) {
  for (auto& slot : process.probe_flushes) {
    if (void (*none)(bool) = nullptr; slot.compare_exchange_strong(none, flush)) break;
  }
  expect_bursts();
}

bool claim_cupti(void (*step_aside)()) {
  if (!is_probe_dismissed) probe_steps_aside = step_aside;
  return !is_probe_dismissed;
}

bool is_measuring() {
  return may_write_events() && process.channel.pauses() == 0 && !is_thread_quiet;
}

void write_event(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words, CallSite site) {
  with_event_stream([=](Stream& stream) {
    return site == nullptr ? stream.add_event(topic, head, words, {})
                           : stream.write_event(topic, head, words, {}, site);
  });
}

[[gnu::noinline]] void write_call_fully(ring::Topic topic, ring::EventHead head,
                                        std::span<const uint64_t> words, const CallOrigin& origin) {
  quick_events_left = kEventsForEachCatchUp - 1;
  with_event_stream([&](Stream& stream) { return stream.write_call(topic, head, words, origin); });
}

void write_call(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                const CallOrigin& origin) {
  if (Thread* thread = Thread::current();
      thread != nullptr && may_write_events() && quick_events_left-- != 0) {
    const Sampler::StreamUse use(thread->sampler);
    if (use && !thread->sampler.has_deferred() && thread->stream.try_call(topic, head, words, origin.site))
      return;
  }
  write_call_fully(topic, head, words, origin);
}

[[gnu::noinline]] void write_word_fully(ring::Topic topic, ring::EventHead head, uint64_t word,
                                        CallSite site) {
  write_event(topic, head, {&word, 1}, site);
}

void write_word(ring::Topic topic, uint8_t kind, uint32_t number, uint64_t word, CallSite site) {
  if (site != nullptr ? !is_measuring() : !may_write_events()) return;
  const uint64_t ticks = read_ticks_in_order(process.settings.session.tick_source);
  if (Thread* thread = Thread::current(); thread != nullptr && quick_events_left-- != 0) {
    const Sampler::StreamUse use(thread->sampler);
    ring::EventHead head{ticks, number, kind};
    if (use && (site == nullptr || thread->stream.try_expected_path(topic, head, site)) &&
        thread->stream.try_short_event(topic, head, {reinterpret_cast<const char*>(&word), sizeof word})) {
      return;
    }
  }
  quick_events_left = kEventsForEachCatchUp - 1;
  write_word_fully(topic, {ticks, number, kind}, word, site);
}

// A child of vfork has descriptors of its own, whose names its parent must not come to believe.
void write_event_about(const Subject& subject, ring::Topic topic, ring::EventHead head,
                       std::span<const uint64_t> words, CallSite site, bool holds_signals) {
  const uint64_t old_mask = holds_signals ? change_real_mask(SIG_BLOCK, ~signal_bit(process.signal)) : 0;
  with_event_stream([&](Stream& stream) {
    Subject own = subject;
    if (!stream.knows(subject) && !process.is_this_one())
      own.key = mix_bits(mix_bits(own.key) + raw_syscall(SYS_getpid)) | 1;
    return stream.write_event_about(own, topic, head, words, site);
  });
  if (holds_signals) change_real_mask(SIG_SETMASK, old_mask);
}

}  // namespace

void dismiss_probe() {
  is_probe_dismissed = true;
  void (*step_aside)() = probe_steps_aside.exchange(nullptr);
  if (step_aside != nullptr && process.probe_flushes[0] != nullptr)
    step_aside();  // a fork leaves the probe behind
}

void note_failed_exec() {
  if (process.probe_flushes[0] != nullptr && process.is_this_one())
    write_gpu_event(event_head(ring::GpuEvent::kFailedExec, process.ticks()), {}, {}, {}, {});
}

extern "C" [[gnu::visibility("default")]] constinit const ProbeHost wavelens_probe_host = {
    [] { return process.wants_events(); },
    [] { return process.ticks(); },
    write_gpu_event,
    write_loss,
    attach,
    count_and_name_own_thread,
    only_own_threads_remain,
    claim_cupti,
    followed_handoff,
    [] { return may_write_events() && (process.channel.pauses() & ring::kMayBeLong) != 0; },
    [](int change) { process.channel.header().resting_probes += change; },
    []() -> const wavelens_api_1& {
      make_spare();
      return use_public_api();
    },
    &process.settings.session,
    is_measuring,
    [] { return may_write_events() && process.channel.pauses() != 0; },
    write_event,
    write_word,
    write_event_about,
    [](bool is_quiet) { return std::exchange(is_thread_quiet, is_quiet); },
    [](int (*visit)(dl_phdr_info*, size_t, void*), void* data) {
      return libc().iterate_objects(visit, data);
    },
    expect_bursts,
    write_call,
    causal::owes_delay,
    causal::catch_up,
    causal::begin_wait,
    causal::end_wait,
    true_return_address};

}  // namespace wavelens::runtime
