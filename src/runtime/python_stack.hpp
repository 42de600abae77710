#pragma once

#include "python/code.hpp"
#include "runtime/frame_buffer.hpp"
#include "runtime/loader.hpp"
#include "runtime/own_memory.hpp"

namespace wavelens::runtime {

// Called for each module that a thread meets, until one is CPython. Safe in a signal handler.
void notice_interpreter(const LoadedObject& object);
// Null until one of a known version has been met.
const python::Interpreter* known_interpreter();

// Puts one thread's Python frames among its native ones, and remembers which code the recorder knows.
class PythonStack {
 public:
  // The recorder knows nothing.
  void clear() { is_table_valid_ = false; }
  void begin_thread() { thread_state_ = 0; }

  void add_frames(OwnMemory& memory, const python::Interpreter& interpreter, FrameBuffer& stack);

  bool has_news() const { return news_.size() != 0; }
  // Calls tell(description) for each code object that the last stack was the first to have. If that returns
  // false, so does this, and all are forgotten.
  template <class Teller>
  bool tell_news(size_t most_bytes, Teller&& tell) {
    OwnMemory memory({}, 0);
    for (size_t i = 0; i < news_.size() && is_table_valid_; ++i) {
      python::CodeDescription description(memory, *known_interpreter(), news_.data()[i], most_bytes);
      description.record.slot = static_cast<uint32_t>(news_.stack_pointers()[i]);
      is_table_valid_ = tell(description);
    }
    news_.truncate(0);
    return is_table_valid_;
  }

  PythonStack() {}  // NOLINT(modernize-use-equals-default): a default one would touch the table's pages

 private:
  // Identifying code reads three more pages than a glance does. The longer that it has stayed the same, the
  // less often that is done, so a successor can be taken for it for only a thirtieth of its life.
  struct Acquaintance {
    uint64_t glance;
    uint64_t slot;
    uint64_t since_ticks;
    uint64_t trusted_until_ticks;
  };

  size_t recall_slot(OwnMemory& memory, const python::Interpreter& interpreter, uint64_t code, uint64_t now);
  void read_frames(OwnMemory& memory, const python::Interpreter& interpreter);
  size_t slot_of(OwnMemory& memory, const python::Interpreter& interpreter, uint64_t code);

  uint64_t thread_state_ = 0;  // the one that had frames last time
  uint64_t sole_interpreter_ = 0;
  bool is_table_valid_ = false;
  size_t slots_in_use_ = 0;
  FrameBuffer frames_;  // a python::FrameList
  FrameBuffer merged_;
  FrameBuffer news_;  // code objects, with their slots in place of stack pointers
  Acquaintance acquaintances_[512];
  uint64_t identities_[ring::kPythonCodeSlots];
};

}  // namespace wavelens::runtime
