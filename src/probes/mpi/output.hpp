// The probe's way to the ring.
#pragma once

#include <algorithm>
#include <atomic>
#include <span>
#include <string_view>

#include "format/mpi_records.hpp"
#include "runtime/probe_host.hpp"

namespace wavelens::mpi {

// A record's words.
template <size_t kCapacity>
struct Body {
  uint64_t start;
  Part parts[kCapacity];

  std::span<const uint64_t> words(size_t count) const {
    return {&start, 1 + count * sizeof(Part) / sizeof(uint64_t)};
  }
};

struct Output {
  uint64_t now() const {
    return has_threads ? runtime::read_ticks_in_order(tick_source) : read_ticks(tick_source);
  }

  // With no site it has no call path.
  void write(Event event, uint64_t ticks, uint32_t number, std::span<const uint64_t> words,
             runtime::CallSite site) const {
    host->write_call(ring::Topic::kMpi, ring::event_head(event, ticks, number), words,
                     {site, {bindings, binding_count.load(std::memory_order_acquire)}});
  }

  void report(std::string_view reason, std::string_view remedy) const {
    host->write_loss("mpi", reason, remedy, 1);
  }

  // Call paths end outside the library with this code.
  void hide(const void* code) {
    const size_t count = binding_count;
    if (count == std::size(bindings) || std::count(bindings, bindings + count, code) != 0) return;
    bindings[count] = code;
    binding_count = count + 1;
  }

  const runtime::ProbeHost* host;
  TickSource tick_source;
  bool has_threads;  // more than one may call MPI
  std::atomic<size_t> binding_count;
  const void* bindings[16];
};

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] inline constinit Output output{};

}  // namespace wavelens::mpi
