#include "runtime/probe_host.hpp"

#include "runtime/process.hpp"
#include "runtime/thread.hpp"

namespace wavelens::runtime {
namespace {

std::atomic<void (*)()> probe_steps_aside;
std::atomic<bool> is_probe_dismissed;

template <class Write>
void with_thread(Write write) {
  if (!process.wants_events()) return;
  if (Thread* thread = Thread::current()) {
    const Sampler::StreamUse use(thread->sampler);
    if (use && write(*thread)) return;
  }
  process.channel.count(ring::Mishap::kSpanDropped);
}

void write_call(const ring::SpanRecord& span, std::string_view name, const unwind::Registers& caller,
                std::span<const void* const> hidden) {
  with_thread([&](Thread& thread) {
    thread.stream.choose_stack(caller);
    thread.stream.drop_innermost_in(hidden);
    if (!thread.stream.write_span(span, name, {})) return false;
    thread.sampler.charge_deferred();
    return true;
  });
}

void write_device_span(const ring::SpanRecord& span, std::string_view name,
                       std::span<const ring::SpanValue> values) {
  with_thread([&](Thread& thread) { return thread.stream.write_span(span, name, values); });
}

void write_loss(std::string_view source, std::string_view reason, std::string_view remedy, uint64_t count) {
  const std::string_view texts[] = {source, reason, remedy};
  with_thread([&](Thread& thread) { return thread.stream.write_loss(count, texts); });
}

bool attach(void (*flush)(), void (*step_aside)()) {
  if (is_probe_dismissed) return false;
  process.flush_probe = flush;
  probe_steps_aside = step_aside;
  if (process.is_recording) process.channel.header().expects_bursts = 1;
  return true;
}

}  // namespace

void dismiss_probe() {
  is_probe_dismissed = true;
  void (*step_aside)() = probe_steps_aside.exchange(nullptr);
  if (step_aside != nullptr && process.flush_probe != nullptr)
    step_aside();  // a fork leaves the probe behind
}

extern "C" [[gnu::visibility("default")]] constinit const ProbeHost wavelens_probe_host = {
    [] { return process.wants_events(); },
    [] { return process.ticks(); },
    write_call,
    write_device_span,
    write_loss,
    attach};

}  // namespace wavelens::runtime
