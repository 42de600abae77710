// What tells one ELF module from another, worked out alike from memory and from its file. Allocates nothing.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/hash.hpp"

namespace wavelens::format {

inline uint64_t hash_bytes(const void* bytes, size_t size, uint64_t hash = 0) {
  const auto* next = static_cast<const uint8_t*>(bytes);
  hash += size;
  uint64_t word = 0;
  for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
    std::memcpy(&word, next, sizeof word);
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  }
  for (word = 0; size > 0; --size) word = word << 8 | *next++;
  return mix_bits(hash ^ word);
}

constexpr size_t kLongestBuildId = 64;

// The GNU build id in the bytes of a PT_NOTE segment, or nothing.
inline std::span<const uint8_t> find_build_id(std::span<const uint8_t> notes, uint64_t segment_alignment) {
  const size_t mask = segment_alignment == 8 ? 7 : 3;
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
    Elf64_Nhdr note{};
    std::memcpy(&note, &notes[at], sizeof note);
    const size_t name_at = at + sizeof note;
    const size_t id_at = (name_at + note.n_namesz + mask) & ~mask;
    if (id_at + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && std::memcmp(&notes[name_at], "GNU", 4) == 0 &&
        note.n_descsz <= kLongestBuildId) {
      return notes.subspan(id_at, note.n_descsz);
    }
    at = (id_at + note.n_descsz + mask) & ~mask;
  }
  return {};
}

// Stands in for a missing build id, well enough to tell whether a file is the one that was loaded: a hash of
// the start of each read-only segment. `bytes_of(segment, size)` gives those bytes, or null. With a build id,
// the fingerprint is the hash of that.
template <class Source>
uint64_t fingerprint(std::span<const Elf64_Phdr> segments, Source&& bytes_of) {
  constexpr uint64_t kBytesPerSegment = 16384;
  uint64_t hash = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
    const size_t size = std::min(segment.p_filesz, kBytesPerSegment);
    if (const void* bytes = bytes_of(segment, size)) hash = hash_bytes(bytes, size, hash);
  }
  return hash;
}

}  // namespace wavelens::format
