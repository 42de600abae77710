#pragma once

#include <atomic>

#include "runtime/interrupts.hpp"
#include "runtime/sampler.hpp"
#include "runtime/signal_stack.hpp"
#include "runtime/stream.hpp"

namespace wavelens::runtime {

// All that is kept for a recorded thread. When the thread ends it goes to a later one, ring and all, so
// memory follows the most threads alive at once.
class Thread {
 public:
  // Null, with the mishap counted, if there is no memory or ring to be had.
  static Thread* acquire();
  void release();

  // Null in a thread that is not recorded.
  static Thread* current();
  // All that the process has made, in use or not.
  static Thread* newest();
  Thread* older() const { return older_; }
  // Once for each process, before the first begin().
  static bool prepare_process();

  // Makes this the calling thread's, and starts its timer. Whoever made the thread starts its perf event.
  void begin(const StackBounds& stack);
  // Before the calling thread ends or calls exec: hands over its last time, and returns its CPU clock.
  int64_t flush();
  // Stops the calling thread's interrupts, and starts them again.
  void pause();
  void resume();
  // In the child of a fork, where only the calling thread goes on.
  static void restart_in_child();

  // What a new thread is to run, and what it inherits.
  struct Start {
    void* (*routine)(void*) = nullptr;
    void* argument = nullptr;
    size_t stack_bytes = 0;
    bool blocks_signal = false;
    uint64_t ticks = 0;  // when it was asked for
  };

  Start start;
  uint64_t creators_delay = 0;  // what it had served in causal experiments
  std::atomic<long> tid = 0;    // set by a new thread before it runs the program's code
  // The thread may not end, and so free its handle and this object, while its creator is still setting it up.
  std::atomic<bool> is_being_set_up = false;
  SignalStack signal_stack;
  Interrupts interrupts;
  Sampler sampler{stream, interrupts};

 private:
  explicit Thread(const stack_t& own_stack) : signal_stack(own_stack) {}
  static Thread* create();
  static void at_thread_exit(void* thread);
  void begin_recording();
  ring::ThreadClocks last_clocks() const;

  StackBounds stack_;
  ring::ThreadClocks began_{};
  bool has_put_off_ending_ = false;
  Thread* next_free_ = nullptr;
  Thread* older_ = nullptr;

 public:
  Stream stream;  // last, because most of it is never touched
};

}  // namespace wavelens::runtime
