// Waits for locks of every kind, and prints how long that took.
#include "planted.h"

#include <semaphore.h>
#include <threads.h>
#include <wavelens/wavelens.h>

enum { kHoldMs = 120 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static sem_t is_held;

static struct timespec in_ms(clockid_t clock, int ms) {
  const int64_t ns = read_clock(clock) + ms * 1000000LL;
  return (struct timespec){ns / 1000000000, ns % 1000000000};
}

// Defines NAME, which waits, and hold_NAME, which is to blame. `limit` is far off, on the clock.
#define PLANT(name, clock, hold, release, before, wait, after) \
  FRAME void* hold_##name(void* unused) {                      \
    hold;                                                      \
    sem_post(&is_held);                                        \
    sleep_ms(kHoldMs);                                         \
    release;                                                   \
    return unused;                                             \
  }                                                            \
  FRAME void name(void) {                                      \
    const struct timespec limit = in_ms(clock, 60000);         \
    (void)limit;                                               \
    before;                                                    \
    const pthread_t holder = start(hold_##name, NULL);         \
    sem_wait(&is_held);                                        \
    const int64_t begun = now_ns();                            \
    CHECK((wait) <= 0);                                        \
    printf(#name " %ld\n", now_ns() - begun);                  \
    after;                                                     \
    join(holder);                                              \
  }
#define EXCLUSIVE(name, clock, hold, wait, release) PLANT(name, clock, hold, release, , wait, release)
#define MUTEX(name, clock, wait) \
  EXCLUSIVE(name, clock, pthread_mutex_lock(&mutex), wait, pthread_mutex_unlock(&mutex))
#define RWLOCK(name, clock, hold, wait) \
  EXCLUSIVE(name, clock, hold(&rwlock), wait, pthread_rwlock_unlock(&rwlock))
#define CONDITION(name, clock, wake, wait)                                                           \
  PLANT(name, clock, , (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex), wake(&condition)), \
        pthread_mutex_lock(&mutex), wait, pthread_mutex_unlock(&mutex))
#define C11_CONDITION(name, wake, wait)                                                               \
  PLANT(name, CLOCK_REALTIME, , (mtx_lock(&c11_mutex), mtx_unlock(&c11_mutex), wake(&c11_condition)), \
        mtx_lock(&c11_mutex), wait, mtx_unlock(&c11_mutex))

// clang-format off
MUTEX(mutex_plain, CLOCK_REALTIME, pthread_mutex_lock(&mutex))
MUTEX(mutex_timed, CLOCK_REALTIME, pthread_mutex_timedlock(&mutex, &limit))
MUTEX(mutex_clock, CLOCK_MONOTONIC, pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &limit))
EXCLUSIVE(mutex_c11, CLOCK_REALTIME, mtx_lock(&c11_mutex), mtx_lock(&c11_mutex), mtx_unlock(&c11_mutex))
EXCLUSIVE(mutex_c11_timed, CLOCK_REALTIME, mtx_lock(&c11_mutex), mtx_timedlock(&c11_mutex, &limit), mtx_unlock(&c11_mutex))
EXCLUSIVE(spin_plain, CLOCK_REALTIME, pthread_spin_lock(&spin), pthread_spin_lock(&spin), pthread_spin_unlock(&spin))
RWLOCK(rwlock_read, CLOCK_REALTIME, pthread_rwlock_wrlock, pthread_rwlock_rdlock(&rwlock))
RWLOCK(rwlock_read_timed, CLOCK_REALTIME, pthread_rwlock_wrlock, pthread_rwlock_timedrdlock(&rwlock, &limit))
RWLOCK(rwlock_read_clock, CLOCK_MONOTONIC, pthread_rwlock_wrlock, pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &limit))
RWLOCK(rwlock_write, CLOCK_REALTIME, pthread_rwlock_rdlock, pthread_rwlock_wrlock(&rwlock))
RWLOCK(rwlock_write_timed, CLOCK_REALTIME, pthread_rwlock_rdlock, pthread_rwlock_timedwrlock(&rwlock, &limit))
RWLOCK(rwlock_write_clock, CLOCK_MONOTONIC, pthread_rwlock_wrlock, pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &limit))
CONDITION(condition_plain, CLOCK_REALTIME, pthread_cond_signal, pthread_cond_wait(&condition, &mutex))
CONDITION(condition_timed, CLOCK_REALTIME, pthread_cond_broadcast, pthread_cond_timedwait(&condition, &mutex, &limit))
CONDITION(condition_clock, CLOCK_MONOTONIC, pthread_cond_signal, pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &limit))
C11_CONDITION(condition_c11, cnd_signal, cnd_wait(&c11_condition, &c11_mutex))
C11_CONDITION(condition_c11_timed, cnd_broadcast, cnd_timedwait(&c11_condition, &c11_mutex, &limit))
PLANT(barrier_plain, CLOCK_REALTIME, , pthread_barrier_wait(&barrier), , pthread_barrier_wait(&barrier), )
// clang-format on

FRAME void every_kind(void) {
  void (*const cases[])(void) = {mutex_plain,         mutex_timed,     mutex_clock,        mutex_c11,
                                 mutex_c11_timed,     spin_plain,      rwlock_read,        rwlock_read_timed,
                                 rwlock_read_clock,   rwlock_write,    rwlock_write_timed, rwlock_write_clock,
                                 condition_plain,     condition_timed, condition_clock,    condition_c11,
                                 condition_c11_timed, barrier_plain};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) cases[i]();
}

static int64_t released_at[2];

static inline __attribute__((always_inline)) void read_for(int ms, int64_t* end) {
  pthread_rwlock_rdlock(&rwlock);
  sem_post(&is_held);
  sleep_ms(ms);
  *end = now_ns();
  pthread_rwlock_unlock(&rwlock);
}

FRAME void* first_holder(void* unused) {
  read_for(150, &released_at[0]);
  return unused;
}

FRAME void* second_holder(void* unused) {
  read_for(450, &released_at[1]);
  return unused;
}

FRAME void successive_holders(void) {
  const pthread_t holders[] = {start(first_holder, NULL), start(second_holder, NULL)};
  sem_wait(&is_held);
  sem_wait(&is_held);
  const int64_t begun = now_ns();
  pthread_rwlock_wrlock(&rwlock);
  printf("first_holder %ld\nsecond_holder %ld\n", released_at[0] - begun, now_ns() - released_at[0]);
  join(holders[0]);
  join(holders[1]);
}

FRAME void* outlast(void* unused) {
  pthread_mutex_lock(&mutex);
  sem_post(&is_held);
  sleep_ms(400);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void unlock(void* held) {
  pthread_mutex_unlock(held);
}

FRAME void* cancelled(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(unlock, &mutex);
  sem_post(&is_held);
  pthread_cond_wait(&condition, &mutex);
  pthread_cleanup_pop(1);
  return unused;
}

FRAME void giving_up(void) {
  const pthread_t waiter = start(cancelled, NULL);
  sem_wait(&is_held);
  int64_t begun = now_ns();
  sleep_ms(100);
  pthread_cancel(waiter);
  join(waiter);
  printf("cancelled %ld\n", now_ns() - begun);

  const pthread_t holder = start(outlast, NULL);
  sem_wait(&is_held);
  const struct timespec limit = in_ms(CLOCK_REALTIME, 150);
  begun = now_ns();
  CHECK(pthread_mutex_timedlock(&mutex, &limit) == ETIMEDOUT);
  printf("timed_out %ld\n", now_ns() - begun);
  join(holder);
}

FRAME void* stuck(void* unused) {
  pthread_mutex_lock(&mutex);
  return unused;
}

FRAME void deadlock(void) {
  pthread_mutex_lock(&mutex);
  start(stuck, NULL);
  sleep_ms(300);
  raise(SIGKILL);
}

FRAME void* quick_reader(void* unused) {
  for (int i = 0; i < 30; ++i) {
    sleep_ms(10);
    if ((i % 2 ? pthread_rwlock_rdlock : pthread_rwlock_tryrdlock)(&rwlock) == 0)
      pthread_rwlock_unlock(&rwlock);
  }
  return unused;
}

FRAME void passing_readers(void) {
  const pthread_t slow = start(second_holder, NULL);
  sem_wait(&is_held);
  const pthread_t quick = start(quick_reader, NULL);
  pthread_rwlock_wrlock(&rwlock);
  pthread_rwlock_unlock(&rwlock);
  join(slow);
  join(quick);
}

FRAME void* getter(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  return unused;
}

FRAME void recursive(void) {
  mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  pthread_mutex_lock(&mutex);
  const pthread_t waiter = start(getter, NULL);
  sleep_ms(300);
  getter(NULL);
  pthread_mutex_unlock(&mutex);
  join(waiter);
}

FRAME void long_hold(void) {
  pthread_mutex_lock(&mutex);
  const pthread_t waiter = start(getter, NULL);
  sleep_ms(1500);
  pthread_mutex_unlock(&mutex);
  join(waiter);
}

FRAME void hung(void) {
  pthread_mutex_lock(&mutex);
  start(stuck, NULL);
  getchar();
}

FRAME void pausing(void) {
  wavelens_pause();
  long_hold();
  wavelens_resume();
}

FRAME void pause_in_wait(void) {
  pthread_mutex_lock(&mutex);
  const pthread_t waiter = start(getter, NULL);
  sleep_ms(200);
  wavelens_pause();
  sleep_ms(400);
  wavelens_resume();
  pthread_mutex_unlock(&mutex);
  join(waiter);
}

static _Atomic int64_t waited_ns;

FRAME void* contend(void* unused) {
  for (int i = 0; i < 20000; ++i) {
    const int64_t begun = now_ns();
    pthread_mutex_lock(&mutex);
    waited_ns += now_ns() - begun;
    if (i % 40 == 0) usleep(20);
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

FRAME void crowd(void) {
  pthread_t threads[6];
  for (int i = 0; i < 6; ++i) threads[i] = start(contend, NULL);
  for (int i = 0; i < 6; ++i) join(threads[i]);
  printf("contend %ld\n", waited_ns);
}

static void* die_holding(void* robust) {
  pthread_mutex_lock(robust);
  return NULL;
}

// What each call returns must be what it does alone.
FRAME void results(void) {
  pthread_mutexattr_t attributes;
  pthread_mutex_t special;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&special, &attributes);
  errno = EDOM;
  CHECK(pthread_mutex_unlock(&special) == EPERM && pthread_mutex_lock(&special) == 0);
  CHECK(pthread_mutex_lock(&special) == EDEADLK && pthread_mutex_unlock(&special) == 0 && errno == EDOM);
  join(start(die_holding, &special));
  CHECK(pthread_mutex_lock(&special) == EOWNERDEAD && pthread_mutex_unlock(&special) == 0);
  CHECK(pthread_mutex_lock(&special) == ENOTRECOVERABLE && pthread_mutex_lock(&special) == ENOTRECOVERABLE);
  CHECK(pthread_rwlock_timedrdlock(&rwlock, &(struct timespec){0, -1}) == EINVAL);
  CHECK(pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0, 0}) == EINVAL);
}

// The conditions of glibc before 2.3.2 are one pointer long, and only their own functions understand them.
int old_init(void*, void*), old_signal(void*), old_timedwait(void*, pthread_mutex_t*, const struct timespec*);
__asm__(
    ".symver old_init, pthread_cond_init@GLIBC_2.2.5\n.symver old_signal, pthread_cond_signal@GLIBC_2.2.5");
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

FRAME void old_conditions(void) {
  void* words[8] = {0};
  const struct timespec limit = in_ms(CLOCK_REALTIME, 1);
  pthread_mutex_lock(&mutex);
  CHECK(old_init(words, NULL) == 0 && old_signal(words) == 0 &&
        old_timedwait(words, &mutex, &limit) == ETIMEDOUT);
  for (int i = 1; i < 8; ++i) CHECK(words[i] == NULL);
}

FRAME void uncontended(void) {
  for (int i = 0; i < 1000000; ++i) {
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
  }
}

int main(int argc, char** argv) {
  sem_init(&is_held, 0, 0);
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  pthread_barrier_init(&barrier, NULL, 2);
  mtx_init(&c11_mutex, mtx_timed);
  cnd_init(&c11_condition);
  CASE(every_kind);
  CASE(successive_holders);
  CASE(giving_up);
  CASE(deadlock);
  CASE(passing_readers);
  CASE(recursive);
  CASE(long_hold);
  CASE(hung);
  CASE(pausing);
  CASE(pause_in_wait);
  CASE(crowd);
  CASE(results);
  CASE(old_conditions);
  CASE(uncontended);
}
