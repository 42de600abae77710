#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "format/ring_records.hpp"
#include "runtime/loader.hpp"
#include "unwind/unwinder.hpp"

namespace wavelens::runtime {

unwind::Table unwind_table(const LoadedObject& object);
// With no slot.
ring::ModuleRecord identify_module(const LoadedObject& object);

// The modules that one thread has met. Being private to the thread, it needs no lock. Nothing tells it of an
// unloading: instead, a module that could have gone is checked once in each unwinding that uses it.
class ModuleTable final : public unwind::CodeMap {
 public:
  void clear();
  void begin_unwinding() { ++unwinding_; }

  const unwind::Module* find(uint64_t address) override;
  bool starts_stack(uint64_t pc, bool has_entry) override { return is_unmarked_stack_start(pc, has_entry); }
  bool leave_detour(uint64_t& pc, uint64_t& sp, bool& was_interrupted) override;

  // The frame slot of the module at that address, or ring::kGeneratedCodeSlot.
  unsigned slot_at(uint64_t address);
  // The same among the modules already met, any of which may have gone. Otherwise a number that no frame has.
  unsigned known_slot_at(uint64_t address) const;
  // That of the runtime itself, or a number that no frame has.
  unsigned own_slot() const { return own_slot_; }

  bool has_news() const { return has_news_; }
  // Calls tell(record, path) for each module met in this unwinding for the first time. Where that returns
  // false the module is forgotten, to be met again, and so does this.
  template <class Teller>
  bool tell_news(Teller&& tell) {
    bool told_all = true;
    for (Entry& entry : std::span(entries_, count_)) {
      if (!entry.is_news) continue;
      entry.is_news = false;
      if (told_all && tell(record_of(entry), path_of(entry.object))) continue;
      told_all = false;
      forget(entry);
    }
    has_news_ = false;
    return told_all;
  }

 private:
  static constexpr unsigned kCapacity = ring::kPythonSlot - 1;
  static constexpr unsigned kNoSlot = 256;

  struct Entry {
    unwind::Module module;
    uint64_t checked_in;  // the unwinding in which it was last seen to be loaded
    LoadedObject object;
    std::span<const uint8_t> build_id;
    uint64_t fingerprint;
    // A hash of the bytes in the first page that best tell it from a successor at the same address.
    uint64_t signature;
    uint32_t signature_offset;
    uint32_t signature_size;
    // Where those bytes are no build id, two libraries can share them, and the name has to match as well.
    uint64_t name_hash;
    uint32_t name_size;
    bool is_news;
  };

  Entry* find_entry(uint64_t address);
  bool is_still_loaded(const Entry& entry, uint64_t address);
  Entry* add(const LoadedObject& object);
  Entry* free_entry();
  void forget(Entry& entry);
  unsigned slot_of(const Entry& entry) const { return static_cast<unsigned>(&entry - entries_) + 1; }
  ring::ModuleRecord record_of(const Entry& entry) const;
  std::string_view path_of(const LoadedObject& object);

  uint64_t unwinding_ = 0;
  size_t count_ = 0;
  unsigned own_slot_ = kNoSlot;
  bool has_news_ = false;
  // Apart from the entries, so that a search reads few cache lines.
  struct {
    uint64_t start;
    uint64_t size;
  } ranges_[kCapacity];
  char scratch_[4096];  // a signal stack may have no room for it
  union {               // left untouched until used, so that a thread costs few pages
    Entry entries_[kCapacity];
  };

 public:
  ModuleTable() {}  // NOLINT(modernize-use-equals-default): a default one would initialise the entries
};

}  // namespace wavelens::runtime
