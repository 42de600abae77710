#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "record/outside/remote_code.hpp"

namespace wavelens::record {

// What is kept between the readings of one thread's stack.
struct RemoteThread {
  uint32_t tid = 0;      // as the recorder sees it
  uint32_t own_tid = 0;  // in its PID namespace
  uint64_t python_state = 0;
};

// Reads the call paths of another process's threads, which are never stopped for it.
class RemoteStacks {
 public:
  explicit RemoteStacks(ProcessBatch& process) : process_(process), code_(process, memory()) {}

  // `stack` is a copy of what was at the stack pointer. Whatever lies beyond it is read as it is now.
  // The path is empty if the kernel forbids that.
  Path read(RemoteThread& thread, const unwind::Registers& registers, std::span<const uint8_t> stack = {});
  // With no registers to go by, only the Python frames can be had, if there are any.
  Path read_python(RemoteThread& thread);

  bool has_interpreter() const { return code_.interpreter() != nullptr; }
  // Whether a thread that is blocked on the word at this address waits for the GIL.
  bool is_gil(uint64_t address) const;

 private:
  class FrameVector final : public unwind::Frames {
    bool grow() override;
    std::vector<uint64_t> words_;
  };

  // The recorder has one thread, and reads one stack at a time.
  struct Scratch {
    RemoteMemory memory;
    FrameVector native;
    FrameVector python;
    unwind::RuleCache rules;
  };
  static Scratch& scratch();
  static RemoteMemory& memory() { return scratch().memory; }

  void read_python_frames(RemoteThread& thread, const python::Interpreter& interpreter);
  bool is_state_of(const RemoteThread& thread, const python::Interpreter& interpreter, uint64_t state);
  Path interleaved(bool is_cut);
  Frame python_frame(uint64_t code, uint64_t instruction);

  ProcessBatch& process_;
  RemoteCode code_;
  std::map<uint64_t, std::unique_ptr<PythonCode>> python_codes_;  // by identity
};

}  // namespace wavelens::record
