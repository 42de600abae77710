#include "probes/mpi/tallies.hpp"

#include <pthread.h>

#include "probes/mpi/output.hpp"

namespace wavelens::mpi {
namespace {

struct Tally {
  uint32_t function;
  runtime::CallSite site;
  uint64_t return_address;
  uint64_t calls;
  uint64_t ticks;
};

struct Tallies {
  size_t count;
  uint64_t due_ticks;
  bool is_watched;  // for the end of its thread
  Tally entries[kMostTallies];
};

[[gnu::tls_model("global-dynamic")]] thread_local Tallies own_tallies;
std::atomic<bool> has_any_polled;
pthread_key_t thread_end;
bool has_thread_end;

// When half are taken, a new place shares the tally of another, which leaves one for each kind of poll.
Tally* find_tally(Tallies& tallies, uint32_t function, runtime::CallSite site) {
  Tally* alike = nullptr;
  for (Tally& tally : std::span(tallies.entries, tallies.count)) {
    if (tally.function != function) continue;
    if (tally.site == site && tally.return_address == *site) return &tally;
    alike = &tally;
  }
  return tallies.count >= kMostTallies / 2 ? alike : nullptr;
}

Tally* begin_tally(Tallies& tallies, uint32_t function, runtime::CallSite site, uint64_t start,
                   uint64_t end) {
  constexpr uint64_t kLongestMs = 10;
  if (tallies.count == kMostTallies) flush_tallies(end);
  if (tallies.count == 0) tallies.due_ticks = start + kLongestMs * output.host->session->ticks_per_ms;
  if (!tallies.is_watched) {
    tallies.is_watched = has_any_polled = true;
    if (has_thread_end) pthread_setspecific(thread_end, &tallies);
  }
  output.write(Event::kFirstPoll, end, function, {&start, 1}, site);
  return &(tallies.entries[tallies.count++] = {function, site, *site, 0, 0});
}

}  // namespace

void prepare_tallies() {
  has_thread_end =
      has_thread_end || pthread_key_create(&thread_end, [](void*) { flush_tallies(output.now()); }) == 0;
}

void count_poll(uint32_t function, runtime::CallSite site, uint64_t start, uint64_t end) {
  Tallies& tallies = own_tallies;
  Tally* tally = find_tally(tallies, function, site);
  if (tally == nullptr) tally = begin_tally(tallies, function, site, start, end);
  ++tally->calls;
  tally->ticks += end - start;
  if (end >= tallies.due_ticks) flush_tallies(end);
}

void flush_tallies(uint64_t ticks) {
  if (!has_any_polled.load(std::memory_order_relaxed)) return;
  Tallies& tallies = own_tallies;
  if (tallies.count == 0) return;
  Body<kMostTallies> body;
  body.start = ticks;
  for (size_t i = 0; i < tallies.count; ++i) {
    const Tally& tally = tallies.entries[i];
    body.parts[i] = {PartKind::kTally, tally.calls, kNoRank, kAnyTag, static_cast<int64_t>(tally.ticks)};
  }
  output.write(Event::kTallies, ticks, 0, body.words(tallies.count), nullptr);
  tallies.count = 0;
}

}  // namespace wavelens::mpi
