// The calls of POSIX and C11 by which threads wake each other and wait to be woken.

#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "probes/causal/pacing.hpp"

using namespace wavelens;
using namespace wavelens::causal;
using preload::Lookup;

namespace {

// Catching up first keeps the order in which threads would have come, and no signal ends these waits.
template <class Call>
int acquire(Call call, int timed_out) {
  catch_up();
  const uint64_t start = begin_wait();
  const int result = call();
  end_wait(start, result != timed_out);
  return result;
}

// A timeout comes too early by the delay that is owed. That is served without the mutex, which the thread
// should not have yet. To the program it is only as if the mutex had been slow to come.
template <class Call, class Unlock, class Lock>
int await_signal(Call call, int timed_out, Unlock unlock, Lock lock) {
  const int result = acquire(call, timed_out);
  if (result != timed_out || preload::host() == nullptr || !preload::host()->owes_delay() || unlock() != 0)
    return result;
  const int error = acquire(lock, timed_out);
  return error != 0 ? error : result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define WAKES(name, parameters, arguments, lookup)        \
  WAVELENS_STAND_IN(int, name, parameters) {              \
    catch_up();                                           \
    return WAVELENS_NEXT(name, Lookup::lookup) arguments; \
  }
#define ACQUIRES(name, parameters, arguments, timed_out, lookup)                                        \
  WAVELENS_STAND_IN(int, name, parameters) {                                                            \
    return acquire([=] { return call_or_refuse(WAVELENS_NEXT(name, Lookup::lookup), LIST arguments); }, \
                   timed_out);                                                                          \
  }
#define AWAITS(name, parameters, arguments, timed_out, family, lookup)                                       \
  WAVELENS_STAND_IN(int, name, parameters) {                                                                 \
    return await_signal([=] { return call_or_refuse(WAVELENS_NEXT(name, Lookup::lookup), LIST arguments); }, \
                        timed_out, [=] { return WAVELENS_NEXT(family##_unlock)(mutex); },                    \
                        [=] { return WAVELENS_NEXT(family##_lock)(mutex); });                                \
  }
#define LOCKS(Type, name, timed_name, clock_name, lookup)                                           \
  ACQUIRES(name, (Type * lock), (lock), ETIMEDOUT, lookup)                                          \
  ACQUIRES(timed_name, (Type * lock, const timespec* limit), (lock, limit), ETIMEDOUT, kPlain)      \
  ACQUIRES(clock_name, (Type * lock, clockid_t clock, const timespec* limit), (lock, clock, limit), \
           ETIMEDOUT, kPlain)
#define TAKES(name, parameters, arguments)                                                       \
  WAVELENS_STAND_IN(int, name, parameters) {                                                     \
    const auto next = WAVELENS_NEXT(name);                                                       \
    if (next == nullptr) return errno = ENOSYS, -1;                                              \
    return causal::wait([=] { return next arguments; }, [](int result) { return result == 0; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
LOCKS(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_timedlock, pthread_mutex_clocklock, kBasic)
WAKES(pthread_mutex_unlock, (pthread_mutex_t* lock), (lock), kBasic)
LOCKS(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, kPlain)
LOCKS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, kPlain)
WAKES(pthread_rwlock_unlock, (pthread_rwlock_t* lock), (lock), kPlain)
ACQUIRES(pthread_spin_lock, (pthread_spinlock_t* lock), (lock), ETIMEDOUT, kPlain)
WAKES(pthread_spin_unlock, (pthread_spinlock_t* lock), (lock), kPlain)
ACQUIRES(mtx_lock, (mtx_t* lock), (lock), thrd_timedout, kPlain)
ACQUIRES(mtx_timedlock, (mtx_t* lock, const timespec* limit), (lock, limit), thrd_timedout, kPlain)
WAKES(mtx_unlock, (mtx_t* lock), (lock), kPlain)

ACQUIRES(pthread_cond_wait, (pthread_cond_t* condition, pthread_mutex_t* mutex), (condition, mutex),
         ETIMEDOUT, kCondition)
AWAITS(pthread_cond_timedwait, (pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* limit),
       (condition, mutex, limit), ETIMEDOUT, pthread_mutex, kCondition)
AWAITS(pthread_cond_clockwait,
       (pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* limit),
       (condition, mutex, clock, limit), ETIMEDOUT, pthread_mutex, kPlain)
WAKES(pthread_cond_signal, (pthread_cond_t* condition), (condition), kCondition)
WAKES(pthread_cond_broadcast, (pthread_cond_t* condition), (condition), kCondition)
ACQUIRES(cnd_wait, (cnd_t* condition, mtx_t* mutex), (condition, mutex), thrd_timedout, kPlain)
AWAITS(cnd_timedwait, (cnd_t* condition, mtx_t* mutex, const timespec* limit), (condition, mutex, limit),
       thrd_timedout, mtx, kPlain)
WAKES(cnd_signal, (cnd_t* condition), (condition), kPlain)
WAKES(cnd_broadcast, (cnd_t* condition), (condition), kPlain)

ACQUIRES(pthread_barrier_wait, (pthread_barrier_t* barrier), (barrier), ETIMEDOUT, kPlain)

ACQUIRES(pthread_join, (pthread_t thread, void** value), (thread, value), ETIMEDOUT, kPlain)
ACQUIRES(pthread_timedjoin_np, (pthread_t thread, void** value, const timespec* limit),
         (thread, value, limit), ETIMEDOUT, kPlain)
ACQUIRES(pthread_clockjoin_np, (pthread_t thread, void** value, clockid_t clock, const timespec* limit),
         (thread, value, clock, limit), ETIMEDOUT, kPlain)
ACQUIRES(thrd_join, (thrd_t thread, int* value), (thread, value), thrd_timedout, kPlain)

TAKES(sem_wait, (sem_t* semaphore), (semaphore))
TAKES(sem_timedwait, (sem_t* semaphore, const timespec* limit), (semaphore, limit))
TAKES(sem_clockwait, (sem_t* semaphore, clockid_t clock, const timespec* limit), (semaphore, clock, limit))
WAKES(sem_post, (sem_t* semaphore), (semaphore), kPlain)
// clang-format on

WAVELENS_STAND_IN(void, wavelens_causal_probe, ()) {}
