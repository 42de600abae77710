#pragma once

#include <atomic>
#include <cstdint>

#include "format/event_spec.hpp"

namespace wavelens::runtime {

// One thread's perf event other than its clock. Signals of the same number merge while they are pending, so
// they only say when to look: how much has happened is read from the event's buffer.
class SampledEvent {
 public:
  // Maps the buffer, which then keeps the event open. Any thread of the process may call these two.
  bool map(long fd);
  void note_refusal() { was_refused_ = true; }
  // Closes the event from another thread, and leaves zeros where its own may be reading.
  void silence();

  // The rest are for the thread itself, and safe in a signal handler.
  void unmap();
  void forget();
  // Adds the count up to the latest overflow to what is due, and returns that.
  uint64_t collect() { return due_ += take_news(); }
  uint64_t due() const { return due_; }
  void settle() { due_ = 0; }
  // Leaves out what has happened since collect() was last called.
  void skip() { take_news(); }
  bool take_refusal() { return was_refused_.load(std::memory_order_relaxed) && was_refused_.exchange(false); }

 private:
  uint64_t take_news();

  std::atomic<void*> buffer_ = nullptr;
  std::atomic<bool> was_refused_ = false;
  uint64_t head_ = 0;
  ring::EventCount count_;
  uint64_t due_ = 0;
};

}  // namespace wavelens::runtime
