#include "runtime/python_stack.hpp"

#include <atomic>

#include "python/frames.hpp"
#include "runtime/process.hpp"

namespace wavelens::runtime {
namespace {

constinit python::Interpreter the_interpreter;
std::atomic<bool> is_interpreter_claimed;
std::atomic<bool> is_interpreter_ready;

// Other threads' states come and go while the list is walked.
class UnstableMemory final : public unwind::Memory {
 public:
  bool read(uint64_t address, void* out, size_t size) override {
    return copy_unstable_memory(address, out, size);
  }
};

}  // namespace

void notice_interpreter(const LoadedObject& object) {
  if (process.settings.session.has_python == 0 || is_interpreter_claimed.load(std::memory_order_relaxed))
    return;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    OwnMemory memory({}, 0);
    python::Interpreter found;
    if (!python::find_interpreter(memory, object.bias, object.bias + segment.p_vaddr, found)) return;
    if (is_interpreter_claimed.exchange(true)) return;
    the_interpreter = found;
    is_interpreter_ready.store(found.is_known, std::memory_order_release);
    if (!found.is_known) process.channel.header().unknown_python = found.version;
  }
}

const python::Interpreter* known_interpreter() {
  return is_interpreter_ready.load(std::memory_order_acquire) ? &the_interpreter : nullptr;
}

void PythonStack::read_frames(OwnMemory& memory, const python::Interpreter& interpreter) {
  frames_.truncate(0);
  python::FrameReader reader(memory, interpreter, frames_);
  const auto is_ours = [&](unwind::Memory& source, uint64_t state) {
    return python::peek(source, state + interpreter.layout.thread.pthread) == processor::own_pthread();
  };
  // Another thread may be freeing a subinterpreter, so the list is followed only when its head has changed.
  UnstableMemory others;
  const uint64_t newest = python::peek(memory, interpreter.runtime + interpreter.layout.first_interpreter);
  const bool may_have_several =
      newest != sole_interpreter_ && python::has_subinterpreters(others, interpreter);
  if (!may_have_several) sole_interpreter_ = newest;
  if (!may_have_several && is_ours(memory, thread_state_) && reader.read(thread_state_)) return;

  python::for_each_thread_state(others, interpreter, [&](uint64_t state) {
    if (!is_ours(others, state)) return true;
    thread_state_ = state;
    return !reader.read(state) || may_have_several;
  });
}

// kPythonCodeSlots if there is none left.
size_t PythonStack::slot_of(OwnMemory& memory, const python::Interpreter& interpreter, uint64_t code) {
  const uint64_t identity = python::identify_code(memory, interpreter, code);
  size_t slot = (identity >> 1) % ring::kPythonCodeSlots;
  while (identities_[slot] != 0 && identities_[slot] != identity) slot = (slot + 1) % ring::kPythonCodeSlots;
  if (identities_[slot] == identity) return slot;
  if (slots_in_use_ + 1 == ring::kPythonCodeSlots || !news_.push(code, slot)) return ring::kPythonCodeSlots;
  ++slots_in_use_;
  identities_[slot] = identity;
  return slot;
}

size_t PythonStack::recall_slot(OwnMemory& memory, const python::Interpreter& interpreter, uint64_t code,
                                uint64_t now) {
  const uint64_t glance = python::glance_at_code(memory, interpreter, code);
  Acquaintance& known = acquaintances_[(glance >> 1) % std::size(acquaintances_)];
  if (glance != 0 && known.glance == glance && now < known.trusted_until_ticks) return known.slot;
  const size_t slot = slot_of(memory, interpreter, code);
  if (glance == 0) return slot;
  if (known.glance != glance || known.slot != slot) known = {glance, slot, now};
  known.trusted_until_ticks = now + (now - known.since_ticks) / 32;
  return slot;
}

void PythonStack::add_frames(OwnMemory& memory, const python::Interpreter& interpreter, FrameBuffer& stack) {
  read_frames(memory, interpreter);
  if (frames_.size() == 0) return;
  // Starting again between two stacks leaves each at least half of the table. News that was never told may
  // be of code that has gone since.
  if (!is_table_valid_ || has_news() || slots_in_use_ > ring::kPythonCodeSlots / 2) {
    std::memset(identities_, 0, sizeof identities_);
    std::memset(acquaintances_, 0, sizeof acquaintances_);
    slots_in_use_ = 0;
    news_.truncate(0);
    is_table_valid_ = true;
  }

  merged_.truncate(0);
  const uint64_t now = process.ticks();
  uint64_t last_code = 0;
  size_t slot = 0;
  python::interleave(
      stack, frames_, [&](uint64_t frame, uint64_t sp) { merged_.push(frame, sp); },
      [&](uint64_t code, uint64_t instruction) {
        if (code != last_code) slot = recall_slot(memory, interpreter, last_code = code, now);
        if (slot != ring::kPythonCodeSlots) merged_.push(ring::python_frame(slot, instruction));
      });
  stack.truncate(0);
  for (size_t i = 0; i < merged_.size(); ++i) stack.push(merged_.data()[i], merged_.stack_pointers()[i]);
}

}  // namespace wavelens::runtime
