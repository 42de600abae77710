#include "binary/instrument/copy.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/elf_file.hpp"
#include "format/instrument.hpp"

namespace wavelens::binary {
namespace {

using instrument::StubHead;

constexpr uint64_t kPageBytes = 4096;
constexpr size_t kAddedSegments = 3;

uint64_t next_page(uint64_t address) {
  return (address + kPageBytes - 1) & ~(kPageBytes - 1);
}

template <class Row>
std::string bytes_of(const Row* rows, size_t count = 1) {
  return {reinterpret_cast<const char*>(rows), count * sizeof(Row)};
}

struct Stub {
  std::string code;
  uint64_t entry = 0;  // within it
};

Stub read_stub(const std::string& path) {
  const std::unique_ptr<ElfFile> file = ElfFile::open(open_regular_file(path));
  const Section* text = file ? file->section(".text") : nullptr;
  if (text == nullptr || text->bytes.size() <= sizeof(StubHead)) {
    throw Error(
        "lib/wavelens/libwavelens_stub.so is missing from this installation, or damaged",
        "Keep wavelens's bin and lib directories together, and link to the command instead of copying it.");
  }
  return {std::string(text->bytes), file->header().e_entry - text->header.sh_addr};
}

// The segments are the stub, the tables that are only read, and those that the loader writes to.
class Layout {
 public:
  Layout(const Original& original, Stub stub, const std::vector<std::string>& command)
      : original_(original), dynamic_(original.dynamic()), base_(base_of(original)) {
    code_.address = first_free_address();
    code_.bytes = std::move(stub.code);
    add_head(command);
    const uint64_t entry = code_.address + stub.entry;

    const std::string relocations = needs_relocation() ? old_relocations() : "";
    const size_t segment_bytes = (original.segments().size() + kAddedSegments) * sizeof(Elf64_Phdr);
    tables_.address = code_.next();
    data_.address = next_page(tables_.address + segment_bytes + relocations.size() + sizeof(Elf64_Rela));
    data_.bytes = bytes_of(&entry);
    tables_.bytes.resize(segment_bytes);
    if (original.is_library()) {
      set(DT_INIT, entry);
    } else {
      set(DT_PREINIT_ARRAY, data_.address);
      set(DT_PREINIT_ARRAYSZ, sizeof entry);
    }
    if (needs_relocation()) {
      const Elf64_Rela added{data_.address, R_X86_64_RELATIVE, static_cast<int64_t>(entry)};
      set(DT_RELA, tables_.address + segment_bytes);
      set(DT_RELASZ, relocations.size() + sizeof added);
      set(DT_RELAENT, sizeof added);
      tables_.bytes += relocations + bytes_of(&added);
    }
    place_dynamic();
    place_segments();
  }

  // Each is an offset in the file, and what goes there.
  std::vector<std::pair<uint64_t, std::string>> changes() const {
    std::vector<std::pair<uint64_t, std::string>> all = changes_;
    for (const Added* added : {&code_, &tables_, &data_})
      all.emplace_back(added->address - base_, added->bytes);
    return all;
  }

 private:
  struct Added {
    uint64_t address = 0;
    std::string bytes;

    uint64_t next() const { return next_page(address + bytes.size()); }
  };

  static uint64_t base_of(const Original& original) {
    return original.segment(PT_LOAD)->p_vaddr - original.segment(PT_LOAD)->p_offset;
  }

  // Linux before 5.18, and much else, looks for the table of segments as far from the header in memory as it
  // is in the file. So what is added lies beyond the end of both.
  uint64_t first_free_address() const {
    uint64_t end = base_ + original_.size();
    for (const Elf64_Phdr& segment : original_.segments()) {
      if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_vaddr + segment.p_memsz);
    }
    return next_page(end);
  }

  void add_head(const std::vector<std::string>& command) {
    const bool is_library = original_.is_library();
    const auto value = [&](int64_t tag) { return original_.dynamic_value(tag).value_or(0); };
    StubHead head{.address = code_.address,
                  .init = is_library ? value(DT_INIT) : 0,
                  .preinit_array = value(DT_PREINIT_ARRAY),
                  .preinit_count = is_library ? 0 : value(DT_PREINIT_ARRAYSZ) / sizeof(uint64_t),
                  .words_offset = static_cast<uint32_t>(code_.bytes.size()),
                  .is_library = is_library};
    std::memcpy(head.magic, StubHead::kMagic, sizeof head.magic);
    for (const std::string& word : command) code_.bytes += word + '\0';
    head.words_size = static_cast<uint32_t>(code_.bytes.size() - head.words_offset);
    code_.bytes.replace(0, sizeof head, bytes_of(&head));
  }

  bool needs_relocation() const { return !original_.is_library() && original_.header().e_type == ET_DYN; }

  // Some linkers count those of the PLT in too, which the loader notices only while they are the same bytes.
  std::string old_relocations() const {
    const uint64_t start = original_.dynamic_value(DT_RELA).value_or(0);
    uint64_t size = original_.dynamic_value(DT_RELASZ).value_or(0);
    if (const auto plt = original_.dynamic_value(DT_JMPREL); plt && *plt - start < size) size = *plt - start;
    return size == 0 ? "" : original_.loaded_bytes(start, size - size % sizeof(Elf64_Rela));
  }

  void set(int64_t tag, uint64_t value) {
    if (std::ranges::count(dynamic_, tag, &Elf64_Dyn::d_tag) == 0) dynamic_.push_back({tag, {}});
    for (Elf64_Dyn& entry : dynamic_) {
      if (entry.d_tag == tag) entry.d_un.d_val = value;
    }
  }

  // It stays if there is room, since a program may know it as _DYNAMIC. lld leaves none.
  void place_dynamic() {
    dynamic_.push_back({DT_NULL, {}});
    const std::string bytes = bytes_of(dynamic_.data(), dynamic_.size());
    dynamic_segment_ = *original_.segment(PT_DYNAMIC);
    if (bytes.size() <= dynamic_segment_.p_filesz) {
      changes_.emplace_back(dynamic_segment_.p_offset, bytes);
      return;
    }
    const uint64_t address = data_.address + data_.bytes.size();
    data_.bytes += bytes;
    dynamic_segment_ = segment_at(PT_DYNAMIC, dynamic_segment_.p_flags, address, bytes.size());
    for (size_t index = 0; index < original_.sections().size(); ++index) {
      Elf64_Shdr section = original_.sections()[index];
      if (section.sh_type != SHT_DYNAMIC) continue;
      section.sh_addr = address;
      section.sh_offset = dynamic_segment_.p_offset;
      section.sh_size = bytes.size();
      changes_.emplace_back(original_.header().e_shoff + index * sizeof section, bytes_of(&section));
    }
  }

  Elf64_Phdr segment_at(uint32_t type, uint32_t flags, uint64_t address, uint64_t size) const {
    return {type,
            flags,
            address - base_,
            address,
            address,
            size,
            size,
            type == PT_LOAD ? kPageBytes : sizeof(uint64_t)};
  }

  void place_segments() {
    std::vector<Elf64_Phdr> segments = original_.segments();
    const auto last_load =
        std::ranges::find(segments.rbegin(), segments.rend(), uint32_t{PT_LOAD}, &Elf64_Phdr::p_type);
    segments.insert(last_load.base(), {segment_at(PT_LOAD, PF_R | PF_X, code_.address, code_.bytes.size()),
                                       segment_at(PT_LOAD, PF_R, tables_.address, tables_.bytes.size()),
                                       segment_at(PT_LOAD, PF_R | PF_W, data_.address, data_.bytes.size())});
    for (Elf64_Phdr& segment : segments) {
      if (segment.p_type == PT_DYNAMIC) segment = dynamic_segment_;
      if (segment.p_type == PT_PHDR)
        segment = segment_at(PT_PHDR, PF_R, tables_.address, segments.size() * sizeof segment);
    }
    const std::string bytes = bytes_of(segments.data(), segments.size());
    tables_.bytes.replace(0, bytes.size(), bytes);
    Elf64_Ehdr header = original_.header();
    header.e_phoff = tables_.address - base_;
    header.e_phnum = static_cast<uint16_t>(segments.size());
    changes_.emplace_back(0, bytes_of(&header));
  }

  const Original& original_;
  std::vector<Elf64_Dyn> dynamic_;
  uint64_t base_;  // the address of the file's first byte
  Added code_;
  Added tables_;
  Added data_;
  Elf64_Phdr dynamic_segment_{};
  std::vector<std::pair<uint64_t, std::string>> changes_;  // to the original's bytes
};

template <class Row>
bool read_row(int fd, uint64_t offset, Row& row) {
  return pread(fd, &row, sizeof row, static_cast<off_t>(offset)) == sizeof row;
}

}  // namespace

int write_instrumented_copy(const Original& original, const std::string& stub_path,
                            const std::vector<std::string>& command, int out) {
  constexpr uint64_t kBytesAtOnce = 1 << 20;
  const Layout layout(original, read_stub(stub_path), command);
  for (uint64_t offset = 0; offset < original.size(); offset += kBytesAtOnce) {
    const size_t size = std::min(kBytesAtOnce, original.size() - offset);
    const std::string bytes = read_at(original.fd(), offset, size);
    if (bytes.size() != size)
      throw Error("the original changed while it was being copied", "Run the command again.");
    if (const int error = write_all(out, bytes)) return error;
  }
  for (const auto& [offset, bytes] : layout.changes()) {
    if (lseek(out, static_cast<off_t>(offset), SEEK_SET) < 0) return errno == EINVAL ? EFBIG : errno;
    if (const int error = write_all(out, bytes)) return error;
  }
  return fdatasync(out) == 0 || errno == EINVAL ? 0 : errno;
}

std::vector<std::string> embedded_command(int fd) {
  constexpr uint32_t kLongestCommand = 16 << 20;
  Elf64_Ehdr header{};
  if (!read_row(fd, 0, header)) return {};
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    StubHead head{};
    if (!read_row(fd, header.e_phoff + index * sizeof segment, segment)) break;
    if (segment.p_type != PT_LOAD || !read_row(fd, segment.p_offset, head) ||
        std::memcmp(head.magic, StubHead::kMagic, sizeof head.magic) != 0 ||
        head.words_size > kLongestCommand) {
      continue;
    }
    const std::string text = read_at(fd, segment.p_offset + head.words_offset, head.words_size);
    const std::vector<std::string_view> words = split(text, '\0');
    return {words.begin(), words.end() - 1};
  }
  return {};
}

}  // namespace wavelens::binary
