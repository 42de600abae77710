// The part of Stream that writes the events of the GPU and MPI probes. Their call paths are remembered even
// where they pass through Python.

#include <utility>

#include "base/hash.hpp"
#include "runtime/python_fingerprint.hpp"
#include "runtime/stream.hpp"

namespace wavelens::runtime {

bool Stream::write_gpu_event(ring::EventHead head, std::string_view name, std::span<const uint64_t> words,
                             std::string_view tail, const CallOrigin& origin) {
  if (origin.site == nullptr)
    return name_thread() && send_name(name, head.number) && add_event(ring::Topic::kGpu, head, words, tail);
  if (prepare_call(ring::Topic::kGpu, origin, head) && send_name(name, head.number) &&
      add_event(ring::Topic::kGpu, head, words, tail))
    return true;
  forget_calls();
  return false;
}

bool Stream::write_call(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                        const CallOrigin& origin) {
  if (origin.site == nullptr) return name_thread() && add_event(topic, head, words, {});
  if (prepare_call(topic, origin, head) && add_event(topic, head, words, {})) return true;
  forget_calls();
  return false;
}

// Gives the head its path, and sends that if it is new.
bool Stream::prepare_call(ring::Topic topic, const CallOrigin& origin, ring::EventHead& head) {
  ProbeTables* tables = current_probe_tables();
  if (tables == nullptr) return false;
  if (recall_call(*tables, topic, origin.site, head)) return name_thread();
  choose_call(*tables, topic, origin, head);
  return send_stack(Patience::kWait);
}

// After a failed write, the recorder may lack a path that is remembered.
void Stream::forget_calls() {
  if (probe_tables_ != nullptr) probe_tables_->paths.clear();
}

// Gives the head the slot for the path whose native part is in `native_slot`, and returns whether that holds
// it already. Paths through Python have slots of their own, each of which goes to the last path to ask.
bool Stream::claim_slot(ProbeTables& tables, size_t native_slot, ring::EventHead& head) {
  head.path_slot = static_cast<uint16_t>(native_slot);
  if (!tables.has_python[native_slot]) return true;
  const uint64_t frames = fingerprint_python_frames(*known_interpreter());
  head.path_slot = kNoPathSlot;
  if (frames == 0) return false;
  const uint64_t key = mix_bits(frames + mix_bits(uint64_t{tables.paths.generation()} << 32 | native_slot));
  // Of two slots, so that two paths of one loop seldom take turns at the same.
  size_t index = key % ring::kPythonPathSlots;
  if (tables.python_paths[index] != key &&
      (tables.python_paths[index ^ 1] == key || tables.python_paths[index] != 0))
    index ^= 1;
  head.path_slot = static_cast<uint16_t>(ring::kPathSlots + index);
  return std::exchange(tables.python_paths[index], key) == key;
}

// Where it fails, it leaves in the head the slot that the path is to have, if that is known.
bool Stream::recall_call(ProbeTables& tables, ring::Topic topic, CallSite site, ring::EventHead& head) {
  head.path_slot = kNoPathSlot;
  head.path_use = ring::PathUse::kSlot;
  const size_t slot = tables.paths.find(topic, site, stack_);
  return slot != PathMemo::kNoSlot && claim_slot(tables, slot, head);
}

[[gnu::noinline]] void Stream::choose_call(ProbeTables& tables, ring::Topic topic, const CallOrigin& origin,
                                           ring::EventHead& head) {
  const unwind::Registers registers = unwind::Registers::here();
  OwnMemory memory(stack_, registers.get(unwind::arch::kSp));
  const Unwinding unwinding = unwind_native(memory, registers);
  const bool is_new =
      keep_from(origin.site) && unwinding == Unwinding::kRepeatable && head.path_slot == kNoPathSlot;
  const size_t slot = is_new ? tables.paths.add(topic, origin.site, stack_, chosen_) : PathMemo::kNoSlot;
  const bool has_python = add_python_frames(memory, unwinding == Unwinding::kCut);
  if (slot != PathMemo::kNoSlot) {
    tables.has_python[slot] = has_python;
    has_python_calls_ |= has_python;
    claim_slot(tables, slot, head);
  }
  head.path_use = head.path_slot == kNoPathSlot ? ring::PathUse::kOnce : ring::PathUse::kCurrent;
  finish_stack(unwinding);
  drop_innermost_in(origin.hidden);
}

}  // namespace wavelens::runtime
