// The locks of POSIX and C11. libc's own calls between them cannot be hooked.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <climits>

#include "probes/locks/waits.hpp"

using namespace wavelens;
using namespace wavelens::locks;
using preload::Lookup;
using runtime::CallSite;

// glibc runs these when it cancels a thread, and unlike pthread_cleanup_push they need no C++ runtime.
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*);
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer*, int);

namespace {

static_assert(thrd_success == 0);

// The second attempt settles a race: if it fails too, the holder is sure to see that someone waits.
template <class Attempt, class Block>
[[gnu::noinline]] int contend(CallSite site, Lock lock, int busy, Attempt attempt, Block block) {
  if (!follows_waits()) return block();
  const Wait wait(lock);
  if (const int result = attempt(); result != busy) {
    wait.withdraw();
    return result;
  }
  wait.begin(site);
  const int result = block();
  wait.end(result == 0 || result == EOWNERDEAD);
  return result;
}

template <class Attempt, class Block>
int acquire(CallSite site, Lock lock, int busy, bool may_attempt, Attempt attempt, Block block) {
  if (!may_attempt) return block();
  const int result = attempt();
  return __builtin_expect(result != busy, 1) ? result : contend(site, lock, busy, attempt, block);
}

// A reader that came after a waiter answers only for the time since.
int note_reader(const pthread_rwlock_t* rwlock, int result) {
  if (const Lock lock(rwlock, LockKind::kRwlock); result == 0 && is_wanted(lock)) write_shared(lock);
  return result;
}

// Only the outermost unlock of a recursive mutex frees it. A C11 mutex is a POSIX one inside.
bool is_nested(const Lock& lock) {
  return lock.kind == LockKind::kMutex &&
         reinterpret_cast<const pthread_mutex_t*>(lock.address)->__data.__count > 1;
}

// The second look is for a waiter that came just as the lock was released.
template <class Unlock>
int release(CallSite site, Lock lock, Unlock unlock) {
  if (is_nested(lock)) return unlock();
  const bool is_written = is_wanted(lock);
  if (is_written) write_release(site, lock);
  const int result = unlock();
  if (!is_written && is_wanted(lock)) write_release(site, lock);
  return result;
}

// An attempt would succeed where the call itself refuses these, or waits for ever.
bool is_valid(const timespec* limit, clockid_t clock = CLOCK_REALTIME) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && limit != nullptr && limit->tv_nsec >= 0 &&
         limit->tv_nsec < kSecond;
}

// An attempt on a robust mutex that is beyond recovery leaves it locked.
bool is_sound(const pthread_mutex_t* mutex) {
  constexpr int kRobust = 16;
  constexpr int kBeyondRecovery = INT_MAX - 1;
  return (mutex->__data.__kind & kRobust) == 0 || mutex->__data.__owner != kBeyondRecovery;
}

template <class Block>
int await_signal(CallSite site, const void* condition, const void* mutex, Block block) {
  const Lock held(mutex, LockKind::kMutex);
  if (!is_measuring()) {
    if (is_wanted(held) && !is_nested(held)) write_release(site, held);
    return block();
  }
  Wait wait({condition, LockKind::kCondition});
  wait.begin(site);
  if (is_wanted(held) && !is_nested(held)) write_release(site, held);
  _pthread_cleanup_buffer cleanup;
  _pthread_cleanup_push(
      &cleanup, [](void* cancelled) { static_cast<Wait*>(cancelled)->end(false); }, &wait);
  const int result = block();
  _pthread_cleanup_pop(&cleanup, 0);
  wait.end(result == 0);
  return result;
}

// A program built for a newer C library can come here by way of a weak reference or dlsym.
template <class Function, class... Arguments>
int call(Function function, Arguments... arguments) {
  return function != nullptr ? function(arguments...) : ENOSYS;
}

}  // namespace

WAVELENS_STAND_IN(int, pthread_rwlock_tryrdlock, (pthread_rwlock_t * lock)) {
  return note_reader(lock, WAVELENS_NEXT(pthread_rwlock_tryrdlock)(lock));
}

// These are not hooked, and only give WAVELENS_NEXT their types.
int hook_pthread_mutex_trylock(pthread_mutex_t*);
int hook_pthread_rwlock_trywrlock(pthread_rwlock_t*);
int hook_pthread_spin_trylock(pthread_spinlock_t*);
int hook_mtx_trylock(mtx_t*);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define LIST(...) __VA_ARGS__
#define ACQUIRES(name, parameters, arguments, kind, try_name, busy, may_attempt, lookup, outcome) \
  WAVELENS_STAND_IN(int, name, parameters) {                                                      \
    const int result = acquire(                                                                   \
        WAVELENS_CALL_SITE, {lock, LockKind::kind}, busy, may_attempt,                            \
        [=] { return WAVELENS_NEXT(try_name, Lookup::lookup)(lock); },                            \
        [=] { return call(WAVELENS_NEXT(name, Lookup::lookup), LIST arguments); });               \
    return outcome;                                                                               \
  }
#define LOCKS_MUTEX(name, parameters, arguments, may_attempt, lookup)                                        \
  ACQUIRES(name, parameters, arguments, kMutex, pthread_mutex_trylock, EBUSY, is_sound(lock) && may_attempt, \
           lookup, result)
#define LOCKS_RWLOCK(name, timed_name, clock_name, try_name, outcome)                                      \
  ACQUIRES(name, (pthread_rwlock_t * lock), (lock), kRwlock, try_name, EBUSY, true, kPlain, outcome)       \
  ACQUIRES(timed_name, (pthread_rwlock_t * lock, const timespec* limit), (lock, limit), kRwlock, try_name, \
           EBUSY, is_valid(limit), kPlain, outcome)                                                        \
  ACQUIRES(clock_name, (pthread_rwlock_t * lock, clockid_t clock, const timespec* limit),                  \
           (lock, clock, limit), kRwlock, try_name, EBUSY, is_valid(limit, clock), kPlain, outcome)
#define RELEASES(name, Type, kind, lookup)                                     \
  WAVELENS_STAND_IN(int, name, (Type * lock)) {                                \
    return release(WAVELENS_CALL_SITE, {lock, LockKind::kind},                 \
                   [=] { return WAVELENS_NEXT(name, Lookup::lookup)(lock); }); \
  }
#define AWAITS(name, parameters, arguments, lookup)                                                 \
  WAVELENS_STAND_IN(int, name, parameters) {                                                        \
    return await_signal(WAVELENS_CALL_SITE, condition, mutex,                                       \
                        [=] { return call(WAVELENS_NEXT(name, Lookup::lookup), LIST arguments); }); \
  }
#define SIGNALS(name, Type, event, lookup)                                          \
  WAVELENS_STAND_IN(int, name, (Type * condition)) {                                \
    const Lock lock(condition, LockKind::kCondition);                               \
    if (is_wanted(lock)) write_release(WAVELENS_CALL_SITE, lock, LockEvent::event); \
    return WAVELENS_NEXT(name, Lookup::lookup)(condition);                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
LOCKS_MUTEX(pthread_mutex_lock, (pthread_mutex_t* lock), (lock), true, kBasic)
LOCKS_MUTEX(pthread_mutex_timedlock, (pthread_mutex_t* lock, const timespec* limit), (lock, limit), true, kPlain)
LOCKS_MUTEX(pthread_mutex_clocklock, (pthread_mutex_t* lock, clockid_t clock, const timespec* limit),
            (lock, clock, limit), is_valid(limit, clock), kPlain)
RELEASES(pthread_mutex_unlock, pthread_mutex_t, kMutex, kBasic)

ACQUIRES(mtx_lock, (mtx_t* lock), (lock), kMutex, mtx_trylock, thrd_busy, true, kPlain, result)
ACQUIRES(mtx_timedlock, (mtx_t* lock, const timespec* limit), (lock, limit), kMutex, mtx_trylock, thrd_busy, true, kPlain, result)
RELEASES(mtx_unlock, mtx_t, kMutex, kPlain)

LOCKS_RWLOCK(pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock,
             note_reader(lock, result))
LOCKS_RWLOCK(pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, result)
RELEASES(pthread_rwlock_unlock, pthread_rwlock_t, kRwlock, kPlain)

ACQUIRES(pthread_spin_lock, (pthread_spinlock_t* lock), (lock), kSpin, pthread_spin_trylock, EBUSY, true, kPlain, result)
RELEASES(pthread_spin_unlock, pthread_spinlock_t, kSpin, kPlain)

AWAITS(pthread_cond_wait, (pthread_cond_t* condition, pthread_mutex_t* mutex), (condition, mutex), kCondition)
AWAITS(pthread_cond_timedwait, (pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit),
       (condition, mutex, limit), kCondition)
AWAITS(pthread_cond_clockwait, (pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* limit),
       (condition, mutex, clock, limit), kPlain)
AWAITS(cnd_wait, (cnd_t* condition, mtx_t* mutex), (condition, mutex), kPlain)
AWAITS(cnd_timedwait, (cnd_t* condition, mtx_t* mutex, const timespec* limit), (condition, mutex, limit), kPlain)
SIGNALS(pthread_cond_signal, pthread_cond_t, kRelease, kCondition)
SIGNALS(pthread_cond_broadcast, pthread_cond_t, kBroadcast, kCondition)
SIGNALS(cnd_signal, cnd_t, kRelease, kPlain)
SIGNALS(cnd_broadcast, cnd_t, kBroadcast, kPlain)
// clang-format on

// Nobody knows at the time who is last to arrive, so every arrival is written.
WAVELENS_STAND_IN(int, pthread_barrier_wait, (pthread_barrier_t * barrier)) {
  const auto next = WAVELENS_NEXT(pthread_barrier_wait);
  if (!follows_waits()) return next(barrier);
  const Wait wait({barrier, LockKind::kBarrier});
  wait.begin(WAVELENS_CALL_SITE);
  const int result = next(barrier);
  wait.end(true);
  return result;
}
