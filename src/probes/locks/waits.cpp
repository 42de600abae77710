#include "probes/locks/waits.hpp"

namespace wavelens::locks {

constinit Interest interests[2][1U << kInterestBits] = {};

namespace {

void write(LockEvent event, const Lock& lock, uint64_t ticks, runtime::CallSite site) {
  const runtime::ProbeHost& host = *preload::host();
  const uint32_t number = static_cast<uint32_t>(lock.kind) | (host.is_paused() ? ring::kLockInPause : 0);
  host.write_event(ring::Topic::kLock, event_head(event, ticks, number), {&lock.address, 1}, site);
}

// Ends the waits of threads that the process leaves behind.
[[gnu::destructor]] void write_exit() {
  if (preload::session().has_locks != 0)
    write(LockEvent::kExit, {nullptr, LockKind::kMutex}, preload::now(), nullptr);
}

}  // namespace

void write_release(runtime::CallSite site, Lock lock, LockEvent event) {
  uint64_t expected = lock.address;
  interest_in(lock).abandoned_lock.compare_exchange_strong(expected, 0);
  write(event, lock, preload::now_in_order(), site);
}

void write_shared(Lock lock) {
  write(LockEvent::kShared, lock, preload::now_in_order(), nullptr);
}

Wait::Wait(const Lock& lock) : lock_(lock), start_(preload::now_in_order()) {
  interest_in(lock_).waiters.fetch_add(1);
}

void Wait::withdraw() const {
  interest_in(lock_).waiters.fetch_sub(1);
}

// The path is taken now, while the thread has time to spare and holds nobody up.
void Wait::begin(runtime::CallSite site) const {
  write(LockEvent::kWait, lock_, start_, site);
}

void Wait::end(bool has_acquired) const {
  write(has_acquired ? LockEvent::kAcquired : LockEvent::kGaveUp, lock_, preload::now_in_order(), nullptr);
  if (!has_acquired && lock_.kind != LockKind::kCondition) interest_in(lock_).abandoned_lock = lock_.address;
  withdraw();
}

}  // namespace wavelens::locks

WAVELENS_STAND_IN(void, wavelens_locks_probe, ()) {}
