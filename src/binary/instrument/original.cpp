#include "binary/instrument/original.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/instrument/copy.hpp"

namespace wavelens::binary {
namespace {

constexpr const char* kSampleIt = "'wavelens record -- COMMAND' can still sample it.";
constexpr uint64_t kAddressSpace = uint64_t{1} << 47;
constexpr uint64_t kPageBytes = 4096;

bool is_within(uint64_t start, uint64_t size, uint64_t limit) {
  return start <= limit && size <= limit - start;
}

}  // namespace

Original::Original(const std::string& path) : path_(path), file_(open_regular_file(path)) {
  if (is_directory(path)) refuse("is a directory", "Name a program or a shared library.");
  if (!file_) throw system_error("cannot read " + shell_quoted(path), errno);
  size_ = file_size(fd());
  read_header();
  check_privileges();
  read_segments();
  read_dynamic();
  check_loader();
  if (!embedded_command(fd()).empty()) refuse("is instrumented already", "Instrument its original instead.");
}

void Original::refuse(const std::string& cause, const std::string& remedy) const {
  throw Error(shell_quoted(path_) + " " + cause, remedy);
}

void Original::refuse_damaged(const std::string& cause) const {
  refuse("is cut short or malformed: " + cause, "Copy it or link it again.");
}

template <class Row>
std::vector<Row> Original::read_table(uint64_t offset, uint64_t count, const char* what) const {
  if (count > size_ / sizeof(Row) || !is_within(offset, count * sizeof(Row), size_))
    refuse_damaged(fmt::format("it ends before its {}", what));
  std::vector<Row> rows(count);
  const std::string bytes = read_at(fd(), offset, count * sizeof(Row));
  if (bytes.size() != count * sizeof(Row)) throw system_error("cannot read " + shell_quoted(path_), EIO);
  bytes.copy(reinterpret_cast<char*>(rows.data()), bytes.size());
  return rows;
}

void Original::check_privileges() {
  struct stat status {};
  fstat(fd(), &status);
  mode_ = status.st_mode & 0777;
  if ((status.st_mode & (S_ISUID | S_ISGID)) == 0 && fgetxattr(fd(), "security.capability", nullptr, 0) < 0)
    return;
  refuse(
      "runs with privileges (setuid, setgid or capabilities), and the loader keeps wavelens out of such "
      "programs",
      "If it works without them, instrument a plain copy of it.");
}

void Original::read_header() {
  const std::string start = read_at(fd(), 0, sizeof header_);
  if (start.starts_with("#!")) {
    refuse(
        "is a script",
        "Instrument the program or library that it runs, or use 'wavelens record --trace REGEX -- SCRIPT'.");
  }
  if (start.starts_with("!<arch>\n"))
    refuse("is a static library", "Instrument the program that it is linked into.");
  if (!start.starts_with(ELFMAG))
    refuse("is not an ELF file", "Name a compiled program or a shared library.");
  header_ = read_table<Elf64_Ehdr>(0, 1, "header does")[0];
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB ||
      header_.e_machine != EM_X86_64)
    refuse("is for another architecture", "Only x86-64 files can be instrumented.");
  if (header_.e_type != ET_EXEC && header_.e_type != ET_DYN)
    refuse("is neither a program nor a shared library", "Instrument the file that it is linked into.");
  if (header_.e_phentsize != sizeof(Elf64_Phdr) ||
      (header_.e_shnum != 0 && header_.e_shentsize != sizeof(Elf64_Shdr)))
    refuse_damaged("its header is wrong");
}

void Original::read_segments() {
  constexpr size_t kMostSegments = 1000;  // the kernel takes 1170
  if (header_.e_phnum > kMostSegments) refuse_damaged("it has too many segments");
  segments_ = read_table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum, "table of segments does");
  sections_ = read_table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum, "table of sections does");
  uint64_t loaded_until = 0;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    if (!is_within(segment.p_offset, segment.p_filesz, size_))
      refuse_damaged("it ends before a segment does");
    if (segment.p_filesz > segment.p_memsz || !is_within(segment.p_vaddr, segment.p_memsz, kAddressSpace) ||
        segment.p_vaddr < loaded_until || (segment.p_vaddr - segment.p_offset) % kPageBytes != 0) {
      refuse_damaged("a segment cannot be loaded");
    }
    loaded_until = segment.p_vaddr + segment.p_memsz;
  }
  const Elf64_Phdr* first = segment(PT_LOAD);
  if (first == nullptr || first->p_vaddr < first->p_offset) refuse_damaged("it has nothing to load");
}

void Original::read_dynamic() {
  const Elf64_Phdr* table = segment(PT_DYNAMIC);
  if (table == nullptr) return;
  if (table->p_filesz == 0) refuse("holds only debug information", "Instrument the file that it belongs to.");
  dynamic_ =
      read_table<Elf64_Dyn>(table->p_offset, table->p_filesz / sizeof(Elf64_Dyn), "dynamic section does");
  const auto end = std::ranges::find(dynamic_, int64_t{DT_NULL}, &Elf64_Dyn::d_tag);
  if (end == dynamic_.end() ||
      loaded_bytes(table->p_vaddr, table->p_filesz) != read_at(fd(), table->p_offset, table->p_filesz))
    refuse_damaged("its dynamic section is wrong");
  dynamic_.erase(end, dynamic_.end());
}

// Some libraries have an interpreter too, so that they can be run. Only a program has a place for a debugger.
void Original::check_loader() {
  const Elf64_Phdr* interpreter = segment(PT_INTERP);
  is_library_ = header_.e_type == ET_DYN && (dynamic_value(DT_FLAGS_1).value_or(0) & DF_1_PIE) == 0 &&
                !dynamic_value(DT_DEBUG);
  if (dynamic_.empty() || (!is_library_ && interpreter == nullptr))
    refuse("is linked statically, so it cannot load wavelens",
           std::string("Link it dynamically. ") + kSampleIt);
  bool is_foreign = false;
  if (!is_library_) {
    const std::string loader = loaded_bytes(interpreter->p_vaddr, interpreter->p_filesz);
    is_foreign = !base_name(loader).starts_with("ld-linux") && !base_name(loader).starts_with("ld-lsb");
  }
  for (const Elf64_Dyn& entry : dynamic_) {
    if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME) continue;
    const std::string name = dynamic_string(entry.d_un.d_val);
    is_foreign = is_foreign || name == "libc.so" || name.starts_with("libc.musl");
    const bool is_glibc = name == "libc.so.6" || name == "libpthread.so.0" || name == "libdl.so.2" ||
                          name.starts_with("ld-linux");
    if (entry.d_tag == DT_SONAME && is_glibc) {
      refuse("is part of the C library, which wavelens needs before it can start",
             "Instrument the program, and add the library with --trace-module.");
    }
  }
  if (is_foreign)
    refuse("uses another C library than glibc, so it cannot load wavelens",
           std::string("Link it with glibc. ") + kSampleIt);
}

const Elf64_Phdr* Original::segment(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found == segments_.end() ? nullptr : &*found;
}

// The loader goes by the last.
std::optional<uint64_t> Original::dynamic_value(int64_t tag) const {
  const auto found = std::ranges::find(dynamic_.rbegin(), dynamic_.rend(), tag, &Elf64_Dyn::d_tag);
  return found == dynamic_.rend() ? std::nullopt : std::optional(found->d_un.d_val);
}

std::string Original::loaded_bytes(uint64_t address, uint64_t size) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && is_within(address - segment.p_vaddr, size, segment.p_filesz))
      return read_at(fd(), segment.p_offset + (address - segment.p_vaddr), size);
  }
  refuse_damaged("one of the loader's tables is in no segment");
}

std::string Original::dynamic_string(uint64_t offset) const {
  const uint64_t table_size = dynamic_value(DT_STRSZ).value_or(0);
  if (offset >= table_size) refuse_damaged("the name of a library is outside its table");
  const std::string bytes = loaded_bytes(dynamic_value(DT_STRTAB).value_or(0) + offset,
                                         std::min<uint64_t>(table_size - offset, PATH_MAX));
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace wavelens::binary
