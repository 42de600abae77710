#include "runtime/module_table.hpp"

#include <fcntl.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>

#include "base/raw_syscall.hpp"
#include "format/elf_image.hpp"
#include "runtime/own_memory.hpp"
#include "runtime/python_stack.hpp"
#include "runtime/trace_host.hpp"

namespace wavelens::runtime {
namespace {

unwind::Region region_of(const LoadedObject& object, const Elf64_Phdr& segment) {
  const uint64_t address = object.bias + segment.p_vaddr;
  return {reinterpret_cast<const uint8_t*>(address), segment.p_filesz, address};
}

// The readable segment around an address, or an empty region.
unwind::Region loaded_region(const LoadedObject& object, uint64_t address) {
  for (const Elf64_Phdr& segment : object.segments) {
    const unwind::Region region = region_of(object, segment);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && region.contains(address)) return region;
  }
  return {};
}

// What a program header describes, as far as it really is in memory.
unwind::Region loaded_part(const LoadedObject& object, const Elf64_Phdr& segment) {
  const uint64_t address = object.bias + segment.p_vaddr;
  unwind::Region region = loaded_region(object, address).from(address);
  region.size = std::min(region.size, segment.p_filesz);
  return region;
}

std::span<const uint8_t> build_id(const LoadedObject& object) {
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type != PT_NOTE) continue;
    const unwind::Region notes = loaded_part(object, segment);
    const std::span<const uint8_t> id = format::find_build_id({notes.bytes, notes.size}, segment.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

uint64_t fingerprint_of(const LoadedObject& object, std::span<const uint8_t> id) {
  const auto bytes_of = [&](const Elf64_Phdr& segment, size_t) { return region_of(object, segment).bytes; };
  return id.empty() ? format::fingerprint(object.segments, bytes_of)
                    : format::hash_bytes(id.data(), id.size());
}

}  // namespace

unwind::Table unwind_table(const LoadedObject& object) {
  unwind::Table table;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type == PT_GNU_EH_FRAME) table.index = loaded_part(object, segment);
  }
  table.entries = loaded_region(object, table.entries_address());
  return table;
}

ring::ModuleRecord identify_module(const LoadedObject& object) {
  const std::span<const uint8_t> id = build_id(object);
  ring::ModuleRecord record{
      0, static_cast<uint32_t>(id.size()), {}, fingerprint_of(object, id), object.header};
  std::copy(id.begin(), id.end(), record.build_id);
  return record;
}

bool ModuleTable::leave_detour(uint64_t& pc, uint64_t& sp, bool& was_interrupted) {
  return tracer != nullptr && tracer->leave_detour(pc, sp, was_interrupted);
}

void ModuleTable::clear() {
  count_ = 0;
  own_slot_ = kNoSlot;
  has_news_ = false;
}

const unwind::Module* ModuleTable::find(uint64_t address) {
  const Entry* entry = find_entry(address);
  return entry == nullptr ? nullptr : &entry->module;
}

unsigned ModuleTable::slot_at(uint64_t address) {
  const Entry* entry = find_entry(address);
  return entry == nullptr ? ring::kGeneratedCodeSlot : slot_of(*entry);
}

unsigned ModuleTable::known_slot_at(uint64_t address) const {
  for (unsigned i = 0; i < count_; ++i) {
    if (address - ranges_[i].start < ranges_[i].size) return i + 1;
  }
  return kNoSlot;
}

ModuleTable::Entry* ModuleTable::find_entry(uint64_t address) {
  for (size_t i = 0; i < count_; ++i) {
    if (address - ranges_[i].start >= ranges_[i].size) continue;
    Entry& entry = entries_[i];
    if (entry.object.is_permanent || entry.checked_in == unwinding_ || is_still_loaded(entry, address)) {
      entry.checked_in = unwinding_;
      return &entry;
    }
    forget(entry);
  }
  LoadedObject object;
  return find_loaded_object(address, object) ? add(object) : nullptr;
}

bool ModuleTable::is_still_loaded(const Entry& entry, uint64_t address) {
  if (!copy_from_header(entry.object, address, entry.signature_offset, scratch_, entry.signature_size) ||
      format::hash_bytes(scratch_, entry.signature_size) != entry.signature) {
    return false;
  }
  return entry.name_size == 0 || (copy_name(entry.object, address, scratch_, entry.name_size) &&
                                  format::hash_bytes(scratch_, entry.name_size) == entry.name_hash);
}

ModuleTable::Entry* ModuleTable::add(const LoadedObject& object) {
  Entry* entry = free_entry();
  if (entry == nullptr) return nullptr;
  *entry = {{}, unwinding_, object, build_id(object)};

  entry->fingerprint = fingerprint_of(object, entry->build_id);
  const uint64_t id_offset = reinterpret_cast<uint64_t>(entry->build_id.data()) - object.header;
  const bool is_id_in_first_page = id_offset < kPageBytes - entry->build_id.size();
  entry->signature_offset = is_id_in_first_page ? static_cast<uint32_t>(id_offset) : 0;
  entry->signature_size =
      static_cast<uint32_t>(is_id_in_first_page ? entry->build_id.size() : kPageBytes / 2);
  entry->signature = format::hash_bytes(
      reinterpret_cast<const void*>(object.header + entry->signature_offset), entry->signature_size);
  if (!is_id_in_first_page) {
    entry->name_size = static_cast<uint32_t>(std::min(std::strlen(object.name), sizeof scratch_));
    entry->name_hash = format::hash_bytes(object.name, entry->name_size);
  }

  const unsigned slot = slot_of(*entry);
  entry->module = {object.code_start, object.code_size, (uint64_t{slot} << ring::kSlotShift) - object.bias,
                   entry->fingerprint - object.bias, unwind_table(object)};
  ranges_[slot - 1] = {object.code_start, object.code_size};
  if (object.has_code_at(reinterpret_cast<uint64_t>(&unwind_table))) own_slot_ = slot;
  entry->is_news = has_news_ = true;
  notice_interpreter(object);
  return entry;
}

// A forgotten entry, or a new one, or the one unused for longest. Null if this very stack needs them all.
ModuleTable::Entry* ModuleTable::free_entry() {
  Entry* oldest = std::min_element(entries_, entries_ + count_, [](const Entry& a, const Entry& b) {
    return a.checked_in < b.checked_in;
  });
  if (count_ != 0 && oldest->checked_in == 0) return oldest;
  if (count_ < kCapacity) return &entries_[count_++];
  if (oldest->checked_in == unwinding_) return nullptr;
  forget(*oldest);
  return oldest;
}

void ModuleTable::forget(Entry& entry) {
  ranges_[slot_of(entry) - 1] = {};
  entry.checked_in = 0;
  if (own_slot_ == slot_of(entry)) own_slot_ = kNoSlot;
}

ring::ModuleRecord ModuleTable::record_of(const Entry& entry) const {
  ring::ModuleRecord record{slot_of(entry),
                            static_cast<uint32_t>(entry.build_id.size()),
                            {},
                            entry.fingerprint,
                            entry.object.header};
  std::copy(entry.build_id.begin(), entry.build_id.end(), record.build_id);
  return record;
}

std::string_view ModuleTable::path_of(const LoadedObject& object) {
  const std::string_view name = object.name;
  if (name.empty()) {
    const long size = raw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", scratch_, sizeof scratch_);
    return {scratch_, static_cast<size_t>(std::max(size, 0L))};
  }
  if (name.front() == '/' || name.find('/') == std::string_view::npos) return name;
  const long size = raw_syscall(SYS_getcwd, scratch_, sizeof scratch_);  // counts the final zero
  if (size <= 0 || size + name.size() > sizeof scratch_) return name;
  scratch_[size - 1] = '/';
  std::memcpy(scratch_ + size, name.data(), name.size());
  return {scratch_, size + name.size()};
}

}  // namespace wavelens::runtime
