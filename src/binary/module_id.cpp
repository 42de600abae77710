#include "binary/module_id.hpp"

#include <fmt/core.h>
#include <gelf.h>
#include <sys/stat.h>

#include <memory>

#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/content_hash.hpp"

namespace wavelens::binary {
namespace {

constexpr size_t kMaxNoteBytes = 1 << 20;
constexpr size_t kMaxIdBytes = 96;  // ids become file names

std::string id_in_notes(Elf* elf, uint64_t offset, uint64_t size, uint64_t alignment) {
  if (size > kMaxNoteBytes) return {};
  Elf_Data* notes = elf_getdata_rawchunk(elf, static_cast<int64_t>(offset), size,
                                         alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
  if (notes == nullptr) return {};
  const std::string_view bytes(static_cast<const char*>(notes->d_buf), notes->d_size);
  GElf_Nhdr note;
  size_t owner = 0;
  size_t content = 0;
  for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &owner, &content)) != 0;) {
    const bool is_gnu = bytes.substr(owner, note.n_namesz) == std::string_view("GNU", sizeof "GNU");
    if (is_gnu && note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= kMaxIdBytes) {
      return to_hex(bytes.substr(content, note.n_descsz));
    }
  }
  return {};
}

// The recorder cannot stop to read all of a large file. Pieces of it and its time of change stand in, so that
// a doubt makes it count as another file.
uint64_t file_hash(int fd) {
  constexpr uint64_t kLargestReadWhole = 16 << 20;
  constexpr uint64_t kPieces = 16;
  constexpr uint64_t kPieceBytes = 64 << 10;
  struct stat status {};
  fstat(fd, &status);
  const uint64_t size = status.st_size;
  if (size <= kLargestReadWhole) return content_hash(fd, size);
  std::string evidence = fmt::format("{} {} ", size, status.st_mtim.tv_sec);
  for (uint64_t piece = 0; piece < kPieces; ++piece) {
    evidence += read_at(fd, (size - kPieceBytes) * piece / (kPieces - 1), kPieceBytes);
  }
  return content_hash(evidence);
}

}  // namespace

std::string build_id(int fd) {
  elf_version(EV_CURRENT);
  // Read, not mapped: a file that is cut short meanwhile must not end the recorder with SIGBUS.
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(fd, ELF_C_READ, nullptr), elf_end);
  std::string id;
  GElf_Phdr segment;
  for (int i = 0; id.empty() && gelf_getphdr(elf.get(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_NOTE)
      id = id_in_notes(elf.get(), segment.p_offset, segment.p_filesz, segment.p_align);
  }
  // Debug files may have no program headers, or ones that describe the binary they were taken from.
  for (Elf_Scn* section = nullptr; id.empty() && (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_NOTE) continue;
    id = id_in_notes(elf.get(), header.sh_offset, header.sh_size, header.sh_addralign);
  }
  return id;
}

std::string module_id(int fd) {
  if (read_at(fd, 0, SELFMAG) != ELFMAG) return {};
  std::string id = build_id(fd);
  if (id.empty()) id = fmt::format("x{:016x}", file_hash(fd));
  return id;
}

}  // namespace wavelens::binary
