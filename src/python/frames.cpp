#include "python/frames.hpp"

#include <array>
#include <string_view>

namespace wavelens::python {

bool FrameReader::read(uint64_t thread_state) {
  has_frames_ = false;
  const size_t size_before = out_.size();
  if (python_.minor_version() == 10) {
    read_frame_objects(thread_state);
  } else if (python_.minor_version() <= 12) {
    read_activations(thread_state);
  } else {
    read_chain(thread_state);
  }
  if (!has_frames_) out_.truncate(size_before);
  return has_frames_;
}

// The list ends with one inside the state itself, whose own link may never have been set.
uint64_t FrameReader::outer_activation(uint64_t thread_state, uint64_t activation) {
  constexpr uint64_t kStateBytes = 512;
  return activation - thread_state < kStateBytes ? 0
                                                 : peek(memory_, activation + layout_.activation.previous);
}

// In 3.10 each frame has an activation, but neither points to the other. While a call begins or ends there is
// an activation too many, so they are paired from the outermost.
void FrameReader::read_frame_objects(uint64_t thread_state) {
  const auto outer = [&](uint64_t activation) { return outer_activation(thread_state, activation); };
  const size_t first = out_.size();
  LoopGuard frames;
  for (uint64_t frame = peek(memory_, thread_state + layout_.thread.frame); frames.admits(frame);
       frame = peek(memory_, frame + layout_.frame.previous)) {
    if (!add(frame) || !out_.push(0)) break;
  }
  const size_t frame_count = (out_.size() - first) / 2;

  uint64_t activation = peek(memory_, thread_state + layout_.thread.activation);
  size_t activation_count = 0;  // the last in the list stands for none
  LoopGuard activations;
  for (uint64_t next = outer(activation); activations.admits(next); next = outer(next)) ++activation_count;

  for (; activation_count > frame_count; --activation_count) activation = outer(activation);
  for (size_t i = 0; i < frame_count; ++i) {
    out_.stack_pointers()[first + 2 * i + 1] = activation;
    if (frame_count - i <= activation_count) activation = outer(activation);
  }
}

// Starting afresh at each activation gets past one that is not yet filled in.
void FrameReader::read_activations(uint64_t thread_state) {
  const bool has_entry_frames = python_.minor_version() >= 12;
  LoopGuard activations;
  for (uint64_t activation = peek(memory_, thread_state + layout_.thread.activation);
       activations.admits(activation); activation = outer_activation(thread_state, activation)) {
    const size_t size_before = out_.size();
    LoopGuard frames;
    for (uint64_t frame = peek(memory_, activation + layout_.activation.frame); frames.admits(frame);
         frame = peek(memory_, frame + layout_.frame.previous)) {
      const bool is_entry = is_native_entry(frame);
      if ((is_entry && has_entry_frames) || !add(frame) || is_entry) break;
    }
    if (out_.size() != size_before) out_.push(0, activation);
  }
}

void FrameReader::read_chain(uint64_t thread_state) {
  LoopGuard frames;
  for (uint64_t frame = peek(memory_, thread_state + layout_.thread.frame); frames.admits(frame);
       frame = peek(memory_, frame + layout_.frame.previous)) {
    if (is_native_entry(frame)) {
      out_.push(0, frame);
    } else {
      add(frame);
    }
  }
}

// In 3.11 that is a flag of the first frame of a call. Later, the call starts with a frame of its own on the
// native stack, which is told by its owner.
bool FrameReader::is_native_entry(uint64_t frame) {
  constexpr uint8_t kFirstNativeOwner = 3;
  const auto mark = peek<uint8_t>(memory_, frame + layout_.frame.entry_mark);
  return mark >= (python_.minor_version() == 11 ? 1 : kFirstNativeOwner);
}

bool FrameReader::add(uint64_t frame) {
  constexpr uint64_t kTagBits = 3;
  const uint64_t code = peek(memory_, frame + layout_.frame.code) & ~kTagBits;
  if (!is_code(code)) return false;
  // The frame that checks what __init__ returns has one string for both, and is no part of the program.
  if (peek(memory_, code + layout_.code.name) == peek(memory_, code + layout_.code.file)) return true;
  has_frames_ = true;
  return out_.push(code, instruction_index(frame, code));
}

// By the type's name, because an executable that embeds Python may have moved PyCode_Type into itself.
bool FrameReader::is_code(uint64_t object) {
  const uint64_t type = peek(memory_, object + layout_.object_type);
  if (type == 0 || type == code_type_) return type != 0;
  const uint64_t name = peek(memory_, type + layout_.object_type + 2 * sizeof(uint64_t));
  if (peek<std::array<char, 5>>(memory_, name) != std::array<char, 5>{"code"}) return false;
  code_type_ = type;
  return true;
}

// 0 for a frame that has not begun to run.
uint64_t FrameReader::instruction_index(uint64_t frame, uint64_t code) {
  constexpr uint64_t kInstructionBytes = 2;
  constexpr uint64_t kMostInstructions = 1U << 28;
  if (python_.minor_version() == 10) {
    const auto index = peek<uint32_t>(memory_, frame + layout_.frame.instruction);
    return index < kMostInstructions ? index : 0;
  }
  uint64_t first = code + layout_.code.instructions;
  const uint64_t copy =
      layout_.frame.code_copy == 0 ? 0 : peek<uint32_t>(memory_, frame + layout_.frame.code_copy);
  if (copy != 0)
    first = peek(memory_, peek(memory_, code + layout_.code.copies) + (1 + copy) * sizeof(uint64_t));
  const uint64_t index = (peek(memory_, frame + layout_.frame.instruction) - first) / kInstructionBytes;
  return index < kMostInstructions ? index : 0;
}

}  // namespace wavelens::python
