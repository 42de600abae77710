// The probe's way to the ring. It keeps nothing for a thread, so a jump, a cancellation or a fork leaves
// nothing to undo.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "format/openmp_records.hpp"
#include "runtime/probe_host.hpp"

namespace wavelens::openmp {

using ring::Construct;
using runtime::CallSite;

class Output {
 public:
  // False if the process is not recorded.
  bool connect() {
    if (host_ != nullptr) return true;
    const auto* host = static_cast<const runtime::ProbeHost*>(dlsym(RTLD_DEFAULT, runtime::kProbeHostSymbol));
    dlerror();
    if (host != nullptr && host->is_recording() && host->session->has_openmp != 0) host_ = host;
    return host_ != nullptr;
  }

  uint64_t return_address_at(runtime::CallSite site) const { return host_->true_return_address(*site); }

  // Returns the region's number.
  uint64_t fork(CallSite site, uint32_t body_place = 0) {
    constexpr uint64_t kRegionsForEachReminder = 64;  // a child of fork has to say it anew
    const uint64_t earlier = regions_.fetch_add(1, std::memory_order_relaxed);
    if (earlier % kRegionsForEachReminder == 0) host_->expect_bursts();
    write(Event::kFork, body_place, earlier + 1, site);
    return earlier + 1;
  }
  void begin_member(uint64_t region, uint32_t team_size) const { write(Event::kMember, team_size, region); }
  void join() const { write(Event::kJoin, 0, 0); }

  // With no site, it has the call path of its region. A wait for tasks has none, because recursive tasks
  // would give each one a path of its own.
  void enter(Construct construct, CallSite site = nullptr, uint64_t lock = 0) const {
    write(Event::kEnter, static_cast<uint32_t>(construct), lock, site);
  }
  void leave(Construct construct) const { write(Event::kLeave, static_cast<uint32_t>(construct), 0); }

  void report(std::string_view reason, std::string_view remedy) const {
    host_->write_loss("openmp", reason, remedy, 1);
  }

  // Another OMPT tool may come before ours, and ours has not been started.
  std::atomic<bool> may_be_displaced;
  std::atomic<bool> has_started_ompt;

 private:
  using Event = ring::OpenMpEvent;

  void write(Event event, uint32_t number, uint64_t word, CallSite site = nullptr) const {
    if (host_->is_paused()) number |= ring::kOpenMpInPause;
    if (site == nullptr)
      return host_->write_word(ring::Topic::kOpenMp, static_cast<uint8_t>(event), number, word, nullptr);
    const uint64_t ticks = runtime::read_ticks_in_order(host_->session->tick_source);
    host_->write_call(ring::Topic::kOpenMp, ring::event_head(event, ticks, number), {&word, 1}, {site});
  }

  const runtime::ProbeHost* host_ = nullptr;
  alignas(64) std::atomic<uint64_t> regions_;  // apart from what the workers read
};

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] inline constinit Output output{};

}  // namespace wavelens::openmp
