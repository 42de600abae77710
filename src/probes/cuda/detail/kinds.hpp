// What the kinds of measuring share.
#pragma once

#include "probes/cuda/detail.hpp"
#include "probes/cuda/detail/calls.hpp"
#include "probes/cuda/library.hpp"
#include "probes/gpu/measurements.hpp"
#include "probes/gpu/plan.hpp"

namespace wavelens::cuda {

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
extern constinit gpu::Plan plan;
extern constinit gpu::Measurements measurements;
// NOLINTEND(bugprone-dynamic-static-initializers)

const Detail* pc_sampling();
const Detail* kernel_counters();
const Detail* device_counters();

// Reports a failure. `loss` is such as "kernels were not sampled".
bool check(const Outcome& outcome, const char* loss);
void report_refused_counter(void*, const char* cause, const char* remedy);

uint32_t ordinal_of(CUcontext context);

// Exit handlers run in reverse, and CUPTI registers more as it sets up. This puts the last flush before
// those.
void flush_before_cupti_ends();

// A State for each context or device. An entry is never moved, and is used only under its lock.
template <class State>
class Entries {
 public:
  struct Entry : State {
    std::atomic<uintptr_t> key = 0;
    pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;  // CUPTI may call back from within a call

    // A thread of the program's may hold a lock of the driver's that the entry's holder is waiting for.
    bool lock_unless_stuck() {
      timespec deadline{};
      clock_gettime(CLOCK_REALTIME, &deadline);
      deadline.tv_sec += 3;
      return pthread_mutex_timedlock(&lock, &deadline) == 0;
    }
  };

  Entry* find(uintptr_t key) {
    for (Entry& entry : entries_) {
      if (key != 0 && entry.key == key) return &entry;
    }
    return nullptr;
  }

  // Null, with the loss reported, if there are too many.
  Entry* find_or_add(uintptr_t key) {
    if (key == 0) return nullptr;
    pthread_mutex_lock(&adding_);
    Entry* found = find(key);
    for (Entry& entry : entries_) {
      if (uintptr_t none = 0; found == nullptr && entry.key.compare_exchange_strong(none, key))
        found = &entry;
    }
    pthread_mutex_unlock(&adding_);
    if (found == nullptr)
      tracer.report_loss("kernels were not measured, because their process had over 64 CUDA contexts",
                         "Use fewer at once.");
    return found;
  }

  // Each of these calls `use(state)` under the lock.
  template <class Use>
  void for_each(Use use) {
    for (Entry& entry : entries_) {
      if (entry.key == 0 || entry.key == kAbandoned || !entry.lock_unless_stuck()) continue;
      use(entry);
      pthread_mutex_unlock(&entry.lock);
    }
  }
  template <class Use>
  void remove(uintptr_t key, Use use) {
    Entry* entry = find(key);
    if (entry == nullptr) return;
    if (!entry->lock_unless_stuck()) {
      entry->key = kAbandoned;
      return tracer.report_loss(
          "a context's last measurements were lost, because it ended while they were being read",
          "Have the program wait a moment before it ends the context.");
    }
    use(*entry);
    static_cast<State&>(*entry) = {};
    entry->key = 0;
    pthread_mutex_unlock(&entry->lock);
  }

 private:
  static constexpr uintptr_t kAbandoned = UINTPTR_MAX;  // its context is gone, and its state must not be used

  pthread_mutex_t adding_ = PTHREAD_MUTEX_INITIALIZER;
  Entry entries_[64];
};

inline uintptr_t key_of(CUcontext context) {
  return reinterpret_cast<uintptr_t>(context);
}

}  // namespace wavelens::cuda
