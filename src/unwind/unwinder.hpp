// Registers and a memory reader in, addresses out. It takes no lock, allocates nothing and calls no library,
// so it can run in a signal handler or, just as well, in another process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "unwind/cfi.hpp"
#include "unwind/memory.hpp"
#include "unwind/registers.hpp"
#include "unwind/rule_cache.hpp"
#include "unwind/table.hpp"

namespace wavelens::unwind {

// A loaded executable or library.
struct Module {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t frame_offset = 0;  // added to an address in it, gives the number that stands for the frame
  uint64_t key_offset = 0;    // likewise for the rule cache's key: a hash of the content, less the start
  Table table;

  bool contains(uint64_t address) const { return address - start < size; }
};

class CodeMap {
 public:
  // Null for generated code, and for what is not code. The result holds until the unwinding ends.
  virtual const Module* find(uint64_t address) = 0;
  // Whether this is code that starts a stack but has no end marker.
  virtual bool starts_stack(uint64_t pc, bool has_entry) = 0;
  // If the pc is in a stub or a trampoline of the function tracer, changes all three to where the program
  // would be without it.
  virtual bool leave_detour(uint64_t& /*pc*/, uint64_t& /*sp*/, bool& /*was_interrupted*/) { return false; }

 protected:
  ~CodeMap() = default;
};

// A growable list of frames, leaf first. Each is the address of the running or calling instruction, plus its
// module's frame_offset if it has a module. Beside each is its stack pointer, so the return address that gave
// a frame is normally just below that.
class Frames {
 public:
  bool push(uint64_t frame, uint64_t sp = 0) {
    if (size_ == capacity_ && !grow()) return false;
    stack_pointers()[size_] = sp;
    data_[size_++] = frame;
    return true;
  }
  void truncate(size_t size) { size_ = size; }
  // For a caller that has written up to `end` itself, within the capacity.
  void extend_to(const uint64_t* end) { size_ = end - data_; }
  size_t capacity() const { return capacity_; }
  size_t size() const { return size_; }
  uint64_t* data() const { return data_; }
  uint64_t* stack_pointers() const { return data_ + capacity_; }

 protected:
  ~Frames() = default;
  virtual bool grow() = 0;

  uint64_t* data_ = nullptr;  // twice the capacity long
  size_t size_ = 0;
  size_t capacity_ = 0;
};

enum class Outcome : uint8_t {
  kExact,    // the tables, and the frame pointers of generated code, led all the way to the end marker
  kGuessed,  // the end was reached, but some caller had to be guessed
  kCut,
};

// Unwinds one stack.
class Unwinder {
 public:
  Unwinder(Memory& memory, CodeMap& code, RuleCache& cache, Frames& frames)
      : memory_(memory), code_(code), cache_(cache), frames_(frames) {}

  // Appends to the frames. Only the pc and sp must be known.
  Outcome run(const Registers& registers);

 private:
  struct Cursor {
    uint64_t pc = 0;
    uint64_t sp = 0;
    uint64_t fp = 0;
    bool was_interrupted = false;  // otherwise the pc is a return address

    uint64_t instruction() const { return was_interrupted ? pc : pc - 1; }
  };

  enum class Stop {
    kEnd,
    kNoEntry,
    kNonsense,  // the table led to an unreadable or impossible place
    kFull,
  };

  void start_from(const Registers& registers);
  // Adds frames from the cursor outwards, and leaves the cursor at the last one added.
  Stop follow_tables();
  void follow_cached_rules(const Module& module);
  bool add_frame(const Module* module);
  Rule learn_rule(const Module& module, uint64_t pc);
  bool step_by_row(const Module& module, Cursor& cursor);
  bool replay_from_anchor(Registers& registers);
  bool is_generated_code(const Cursor& cursor);
  void leave_detour(Registers& registers, bool& was_interrupted);
  bool try_caller(const Cursor& caller, Stop& stop);
  uint64_t function_start(uint64_t pc);

  // In x86_64/guess.cpp or link_register.cpp. Each that takes a Stop goes on from a frame that follow_tables
  // could not leave, or changes nothing.
  bool guess_caller(Stop& stop);
  bool try_frame_pointer(Stop& stop);
  bool could_be_return_address(uint64_t address);

  // In link_register.cpp.
  bool leave_signal_frame(Stop& stop);
  bool try_link_register(Stop& stop);

  // In x86_64/guess.cpp.
  bool read_return_address(uint64_t at, uint64_t& pc);
  bool try_stack_words(size_t count, bool is_strict, Stop& stop);
  bool could_return_to(uint64_t word, uint64_t at, bool is_strict);
  bool could_have_called(uint64_t target);

  // In x86_64/frame_pointer.cpp.
  struct Doubts;
  bool recover_frame_pointer(Stop& stop);
  Doubts doubts_from(size_t depth, uint64_t function);
  bool settles(const Doubts& before, const Doubts& now, size_t depth) const;

  Memory& memory_;
  CodeMap& code_;
  RuleCache& cache_;
  Frames& frames_;
  Cursor cursor_;

  // The fast path tracks only pc, sp and fp. The anchor is the last frame of which more is known.
  Registers anchor_;
  size_t anchor_depth_ = 0;
  bool anchor_was_interrupted_ = true;

  bool has_guessed_ = false;
  unsigned stack_switches_left_ = 64;
  unsigned wrong_guesses_left_ = 32;
};

}  // namespace wavelens::unwind
