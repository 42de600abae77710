// A thread that has to wait says so in a table, and a thread that releases a lock looks there. Only then does
// either write an event, so a lock that nobody waits for costs two loads more.
#pragma once

#include <atomic>

#include "probes/preload/hook.hpp"

namespace wavelens::locks {

using ring::LockEvent;
using ring::LockKind;

struct Lock {
  uint64_t address;
  LockKind kind;

  Lock(const volatile void* lock, LockKind lock_kind)
      : address(reinterpret_cast<uint64_t>(lock)), kind(lock_kind) {}
};

// Locks that share an entry only make each other's releases be written needlessly.
struct Interest {
  std::atomic<uint64_t> waiters;
  // A lock whose waiter gave up, so that its holder is yet to be named.
  std::atomic<uint64_t> abandoned_lock;
};

constexpr unsigned kInterestBits = 12;
// Idle threads wait on conditions for long, so those have a table of their own.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
extern constinit Interest interests[2][1U << kInterestBits] [[gnu::visibility("hidden")]];

inline Interest& interest_in(const Lock& lock) {
  return interests[lock.kind == LockKind::kCondition]
                  [lock.address * 0x9E3779B97F4A7C15 >> (64 - kInterestBits)];
}

inline bool is_wanted(const Lock& lock) {
  const Interest& interest = interest_in(lock);
  return interest.waiters.load(std::memory_order_relaxed) != 0 ||
         interest.abandoned_lock.load(std::memory_order_relaxed) == lock.address;
}

inline bool is_measuring() {
  return preload::session().has_locks != 0 && preload::host()->is_measuring();
}

// A wait that begins in a pause may last into a window.
inline bool follows_waits() {
  return is_measuring() || (preload::session().has_locks != 0 && preload::host()->is_paused());
}

void write_shared(Lock lock);
void write_release(runtime::CallSite site, Lock lock, LockEvent event = LockEvent::kRelease);

// One thread's wait. It has no destructor, since a cancelled thread would not run one.
class Wait {
 public:
  // From now on, releases of the lock are written.
  explicit Wait(const Lock& lock);
  // Either this, if there proves to be no need to wait,
  void withdraw() const;
  // or these two.
  void begin(runtime::CallSite site) const;
  void end(bool has_acquired) const;

 private:
  Lock lock_;
  uint64_t start_;
};

}  // namespace wavelens::locks
