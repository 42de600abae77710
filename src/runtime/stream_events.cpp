// The part of Stream that writes the events of probes.

#include <sys/mman.h>

#include "base/hash.hpp"
#include "runtime/stream.hpp"

namespace wavelens::runtime {
namespace {

// For frames from the innermost outwards: whether this is the one that the return address at `site` leads to.
bool is_caller_at(CallSite site, uint64_t sp) {
  constexpr int kOffset = unwind::arch::kReturnAddressOffset;
  const auto place = reinterpret_cast<uint64_t>(site);
  return kOffset == 0 ? sp > place : sp + kOffset == place;
}

}  // namespace

Stream::ProbeTables* Stream::probe_tables() {
  if (probe_tables_ == nullptr) {
    probe_tables_ = static_cast<ProbeTables*>(
        raw_mmap(sizeof(ProbeTables), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS));
  }
  return probe_tables_;
}

// With no path from before a library was unloaded.
Stream::ProbeTables* Stream::current_probe_tables() {
  ProbeTables* tables = probe_tables();
  const uint64_t count = unloadings.load(std::memory_order_relaxed);
  if (tables != nullptr && tables->unloadings != count) {
    tables->unloadings = count;
    tables->paths.clear();
  }
  return tables;
}

void Stream::drop_probe_tables() {
  if (probe_tables_ != nullptr) raw_syscall(SYS_munmap, probe_tables_, sizeof(ProbeTables));
  probe_tables_ = nullptr;
}

void Stream::begin_shared_use() {
  stack_ = {};
  thread_ = {0, 1, "other threads"};
  is_thread_sent_ = false;
}

bool Stream::write_event(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                         std::string_view text, CallSite site) {
  if (site == nullptr) return add_event(topic, head, words, text);
  ProbeTables* tables = current_probe_tables();
  if (tables == nullptr) return false;

  size_t slot = tables->paths.find(topic, site, stack_);
  const bool is_known = slot != PathMemo::kNoSlot;
  if (!is_known) slot = choose_call_site(topic, site, tables->paths);
  head.path_slot = static_cast<uint16_t>(slot);
  head.path_use = is_known                    ? ring::PathUse::kSlot
                  : slot == PathMemo::kNoSlot ? ring::PathUse::kOnce
                                              : ring::PathUse::kCurrent;
  const bool is_prepared = is_known ? name_thread() : send_stack(Patience::kWait);
  if (is_prepared && add_event(topic, head, words, text)) return true;
  tables->paths.clear();
  return false;
}

// Drops the chosen frames inside the one that `site` returns to. False if there is none such.
bool Stream::keep_from(CallSite site) {
  const uint64_t* const pointers = chosen_.stack_pointers();
  size_t inner = 0;
  while (inner < chosen_.size() && !is_caller_at(site, pointers[inner])) ++inner;
  if (inner == chosen_.size()) return false;
  keep_outermost(chosen_.size() - inner);
  return true;
}

// Returns the slot in which the path is remembered, if it can be.
[[gnu::noinline]] size_t Stream::choose_call_site(ring::Topic topic, CallSite site, PathMemo& paths) {
  const Unwinding unwinding = unwind(unwind::Registers::here());
  const size_t slot = keep_from(site) && unwinding == Unwinding::kRepeatable
                          ? paths.add(topic, site, stack_, chosen_)
                          : PathMemo::kNoSlot;
  finish_stack(unwinding);
  return slot;
}

bool Stream::knows(const Subject& subject) const {
  return probe_tables_ != nullptr &&
         probe_tables_->subject_keys[mix_bits(subject.key) % ring::kSubjectSlots] == subject.key;
}

bool Stream::write_event_about(const Subject& subject, ring::Topic topic, ring::EventHead head,
                               std::span<const uint64_t> words, CallSite site) {
  head.number = mix_bits(subject.key) % ring::kSubjectSlots;
  if (knows(subject)) return write_event(topic, head, words, {}, site);
  ProbeTables* tables = probe_tables();
  if (tables == nullptr) return false;
  const size_t size = subject.write_name(subject.argument, std::span(tables->subject_name));
  if (!write_event(topic, head, words, {tables->subject_name, size}, site)) return false;
  tables->subject_keys[head.number] = subject.key;
  return true;
}

}  // namespace wavelens::runtime
