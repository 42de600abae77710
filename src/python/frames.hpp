// A thread's Python frames, and their places among its native ones.
#pragma once

#include "python/interpreter.hpp"
#include "unwind/unwinder.hpp"

namespace wavelens::python {

// Innermost first. Each of its frames is the address of a code object, and in place of a stack pointer it has
// the index of the running instruction. After the frames of each call of the evaluation loop comes an anchor:
// a null frame, with an address in that call's native frame.
using FrameList = unwind::Frames;

class FrameReader {
 public:
  FrameReader(unwind::Memory& memory, const Interpreter& python, FrameList& out)
      : memory_(memory), python_(python), layout_(python.layout), out_(out) {}

  // Appends the frames of one thread state, and says whether it has any.
  bool read(uint64_t thread_state);

 private:
  uint64_t outer_activation(uint64_t thread_state, uint64_t activation);
  void read_frame_objects(uint64_t thread_state);
  void read_activations(uint64_t thread_state);
  void read_chain(uint64_t thread_state);
  bool is_native_entry(uint64_t frame);
  bool add(uint64_t frame);
  bool is_code(uint64_t object);
  uint64_t instruction_index(uint64_t frame, uint64_t code);

  unwind::Memory& memory_;
  const Interpreter& python_;
  const Layout& layout_;
  FrameList& out_;
  uint64_t code_type_ = 0;
  bool has_frames_ = false;
};

// Visits all frames from the innermost: on_native(frame, sp) and on_python(code, instruction). Python frames
// become callees of the native frame that holds their anchor. Those whose anchor is in none, as when the
// native stack was cut or is a coroutine's, come last.
template <class OnNative, class OnPython>
void interleave(const unwind::Frames& native, const FrameList& python, OnNative on_native,
                OnPython on_python) {
  constexpr uint64_t kDeepestCalls = 1U << 20;
  size_t next = 0;
  size_t anchor = 0;
  const auto find_anchor = [&] {
    for (anchor = next; anchor < python.size() && python.data()[anchor] != 0;) ++anchor;
    return anchor < python.size() ? python.stack_pointers()[anchor] : 0;
  };
  const auto visit_call = [&] {
    for (; next < anchor; ++next) on_python(python.data()[next], python.stack_pointers()[next]);
    ++next;
    return find_anchor();
  };

  // From outside, Python's frames are read a moment after the native ones, and may be of calls made since.
  uint64_t address = find_anchor();
  while (native.size() != 0 && address != 0 && native.stack_pointers()[0] - address - 1 < kDeepestCalls) {
    next = anchor + 1;
    address = find_anchor();
  }
  for (size_t i = 0; i < native.size(); ++i) {
    const uint64_t low = native.stack_pointers()[i];
    const uint64_t high = i + 1 < native.size() ? native.stack_pointers()[i + 1] : 0;
    while (address >= low && address < high && high - low < kDeepestCalls) address = visit_call();
    on_native(native.data()[i], low);
  }
  while (next < python.size()) visit_call();
}

}  // namespace wavelens::python
