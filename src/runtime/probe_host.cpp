#include "runtime/probe_host.hpp"

#include "runtime/process.hpp"
#include "runtime/thread.hpp"

namespace wavelens::runtime {
namespace {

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

void attach(void (*flush)()) {
  process.flush_probe = flush;
  if (process.is_recording) process.channel.header().expects_bursts = 1;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const ProbeHost wavelens_probe_host = {
    [] { return process.wants_events(); },
    [] { return process.ticks(); },
    write_call,
    write_device_span,
    write_loss,
    attach};

}  // namespace wavelens::runtime
