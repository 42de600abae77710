#include "record/outside/remote_stacks.hpp"

#include <algorithm>

#include "python/code.hpp"
#include "python/frames.hpp"

namespace wavelens::record {

bool RemoteStacks::FrameVector::grow() {
  constexpr size_t kMostFrames = size_t{1} << 22;
  const size_t capacity = std::max<size_t>(256, 4 * capacity_);
  if (capacity > kMostFrames) return false;
  std::vector<uint64_t> larger(2 * capacity);
  std::copy_n(data_, size_, larger.data());
  std::copy_n(stack_pointers(), size_, larger.data() + capacity);
  words_ = std::move(larger);
  data_ = words_.data();
  capacity_ = capacity;
  return true;
}

RemoteStacks::Scratch& RemoteStacks::scratch() {
  static Scratch shared;
  return shared;
}

Path RemoteStacks::read(RemoteThread& thread, const unwind::Registers& registers,
                        std::span<const uint8_t> stack) {
  auto& [remote, native, python, rules] = scratch();
  remote.begin(thread.tid, registers.get(unwind::arch::kSp), stack);
  native.truncate(0);
  python.truncate(0);
  code_.begin_unwinding(thread.tid);
  const bool is_cut = unwind::Unwinder(remote, code_, rules, native).run(registers) == unwind::Outcome::kCut;
  if (is_cut && remote.was_refused()) return {};
  // It has ended or called exec since the sample, and no build of it could have helped that.
  const auto is_in_module = [&](uint64_t frame) { return code_.find(frame) != nullptr; };
  if (is_cut &&
      (remote.has_ended() || std::none_of(native.data(), native.data() + native.size(), is_in_module)))
    return {process_.paths.label(format::label::kNotSampled)};

  if (const python::Interpreter* interpreter = code_.interpreter()) {
    const unwind::Module* module = code_.find(interpreter->evaluation_loop);
    const auto is_in_it = [&](uint64_t frame) { return module != nullptr && module->contains(frame); };
    if (is_cut || std::any_of(native.data(), native.data() + native.size(), is_in_it))
      read_python_frames(thread, *interpreter);
  }
  return interleaved(is_cut);
}

Path RemoteStacks::read_python(RemoteThread& thread) {
  memory().begin(thread.tid);
  scratch().native.truncate(0);
  scratch().python.truncate(0);
  code_.begin_unwinding(thread.tid);
  code_.meet_interpreter();
  if (const python::Interpreter* interpreter = code_.interpreter()) read_python_frames(thread, *interpreter);
  return interleaved(false);
}

// Before 3.13 a state has no sure word of its tid. glibc keeps that in the structure that a pthread_t points
// to, and with any C library the state's innermost activation is on the thread's stack.
bool RemoteStacks::is_state_of(const RemoteThread& thread, const python::Interpreter& interpreter,
                               uint64_t state) {
  const auto& layout = interpreter.layout.thread;
  if (state == 0) return false;
  if (layout.tid != 0) return python::peek(memory(), state + layout.tid) == thread.own_tid;
  const FrameVector& native = scratch().native;
  const uint64_t activation = python::peek(memory(), state + layout.activation);
  if (native.size() != 0 && activation >= native.stack_pointers()[0] &&
      activation < native.stack_pointers()[native.size() - 1])
    return true;
  const uint64_t pthread = python::peek(memory(), state + layout.pthread);
  return python::peek<uint32_t>(memory(), pthread + unwind::arch::kTidInPthread) == thread.own_tid;
}

void RemoteStacks::read_python_frames(RemoteThread& thread, const python::Interpreter& interpreter) {
  python::FrameReader reader(memory(), interpreter, scratch().python);
  const bool may_have_several = python::has_subinterpreters(memory(), interpreter);
  if (!may_have_several && is_state_of(thread, interpreter, thread.python_state) &&
      reader.read(thread.python_state))
    return;
  python::for_each_thread_state(memory(), interpreter, [&](uint64_t state) {
    if (!is_state_of(thread, interpreter, state)) return true;
    thread.python_state = state;
    return !reader.read(state) || may_have_several;
  });
}

Path RemoteStacks::interleaved(bool is_cut) {
  Path path;
  const auto add = [&](const Frame& frame) {
    if (frame.place != nullptr) path.push_back(frame);
  };
  python::interleave(
      scratch().native, scratch().python, [&](uint64_t address, uint64_t) { add(code_.frame_at(address)); },
      [&](uint64_t code, uint64_t instruction) { add(python_frame(code, instruction)); });
  if (is_cut) add(process_.paths.label(format::kIncompleteStack));
  std::reverse(path.begin(), path.end());
  return path;
}

Frame RemoteStacks::python_frame(uint64_t code, uint64_t instruction) {
  constexpr size_t kMostCodes = 1 << 16;
  constexpr size_t kLongestDescription = 1 << 20;
  const python::Interpreter& interpreter = *code_.interpreter();
  if (python_codes_.size() == kMostCodes) python_codes_.clear();
  std::unique_ptr<PythonCode>& known = python_codes_[python::identify_code(memory(), interpreter, code)];
  if (!known) {
    const python::CodeDescription description(memory(), interpreter, code, kLongestDescription);
    std::string bytes(description.size(), '\0');
    description.copy_to(reinterpret_cast<uint8_t*>(bytes.data()));
    // It was freed as we read it, or the process has ended.
    if (description.record.name_bytes == 0 || bytes[0] == '\0') return {};
    known = process_.python.read(process_.identity.pid, description.record, bytes);
  }
  return known ? known->frame_at(static_cast<uint32_t>(instruction)) : Frame{};
}

// Nothing else in _PyRuntime is ever slept on: Python's other locks lie on the heap or on the waiter's stack.
bool RemoteStacks::is_gil(uint64_t address) const {
  const python::Interpreter* interpreter = code_.interpreter();
  return interpreter != nullptr && address - interpreter->runtime < interpreter->runtime_size;
}

}  // namespace wavelens::record
