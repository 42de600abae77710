#include "base/program_kind.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/processor.hpp"
#include "base/raw_syscall.hpp"

namespace wavelens {
namespace {

constexpr int kMaxInterpreters = 4;  // the kernel's own limit

template <class Value>
bool read_exactly(long fd, uint64_t offset, Value& value) {
  return raw_syscall(SYS_pread64, fd, &value, sizeof value, offset) == sizeof value;
}

bool names_glibc_loader(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.starts_with("ld-linux") || path.starts_with("ld-lsb") || path.starts_with("ld.so") ||
         path.starts_with("ld64.so");
}

// The first that `matches`, or one of the type PT_NULL.
template <class Predicate>
Elf64_Phdr find_segment(long fd, const Elf64_Ehdr& header, Predicate matches) {
  Elf64_Phdr segment{};
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    if (!read_exactly(fd, header.e_phoff + i * sizeof segment, segment)) break;
    if (matches(segment)) return segment;
  }
  return {};
}

ProgramKind kind_of_loader(long fd, uint64_t offset, uint64_t size) {
  char name[32] = {};
  const uint64_t kept = std::min<uint64_t>(size, sizeof name);
  raw_syscall(SYS_pread64, fd, name, kept, offset + size - kept);
  return names_glibc_loader({name, kept}) ? ProgramKind::kLoadsRuntime : ProgramKind::kForeign;
}

// A loader that is run as a program has no interpreter either, but does preload. Its path may be a link or
// /proc/PID/exe, so it is known by being a library, and glibc's by its name as one.
ProgramKind kind_with_no_interpreter(long fd, const Elf64_Ehdr& header) {
  constexpr uint64_t kTellingLetters = sizeof "ld-linux" - 1;
  const Elf64_Phdr dynamic = find_segment(fd, header, [](auto& each) { return each.p_type == PT_DYNAMIC; });
  if (dynamic.p_type == PT_NULL || header.e_type == ET_EXEC) return ProgramKind::kStatic;
  uint64_t strings = 0;
  uint64_t soname = 0;
  Elf64_Dyn entry{};
  for (uint64_t at = 0; at < dynamic.p_filesz; at += sizeof entry) {
    if (!read_exactly(fd, dynamic.p_offset + at, entry) || entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_DEBUG || (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0))
      return ProgramKind::kStatic;
    if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
    if (entry.d_tag == DT_SONAME) soname = entry.d_un.d_val;
  }
  const Elf64_Phdr holder = find_segment(fd, header, [&](auto& each) {
    return each.p_type == PT_LOAD && strings - each.p_vaddr < each.p_filesz;
  });
  return kind_of_loader(fd, holder.p_offset + strings - holder.p_vaddr + soname, kTellingLetters);
}

ProgramKind elf_kind(long fd) {
  Elf64_Ehdr header{};
  if (!read_exactly(fd, 0, header)) return ProgramKind::kLoadsRuntime;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != processor::kElfMachine)
    return ProgramKind::kForeign;
  const Elf64_Phdr interpreter =
      find_segment(fd, header, [](auto& each) { return each.p_type == PT_INTERP; });
  return interpreter.p_type == PT_NULL ? kind_with_no_interpreter(fd, header)
                                       : kind_of_loader(fd, interpreter.p_offset, interpreter.p_filesz);
}

bool changes_identity(const struct stat& status) {
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != raw_syscall(SYS_getuid)) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != raw_syscall(SYS_getgid));
}

// Cuts the interpreter's path out of a "#!" line, in place.
const char* interpreter_of(char* line) {
  char* path = line + 2;
  while (*path == ' ' || *path == '\t') ++path;
  char* end = path;
  while (*end != 0 && *end != ' ' && *end != '\t' && *end != '\n') ++end;
  *end = 0;
  return path;
}

}  // namespace

ProgramKind program_kind(int directory_fd, const char* path) {
  char start[257];
  for (int depth = 0; depth <= kMaxInterpreters; ++depth) {
    struct stat status {};
    if (raw_syscall(SYS_newfstatat, directory_fd, path, &status, AT_EMPTY_PATH) != 0) break;
    if (!S_ISREG(status.st_mode)) break;
    if (changes_identity(status)) return ProgramKind::kPrivileged;

    const bool is_given_open = *path == 0;
    const long fd =
        is_given_open ? directory_fd : raw_syscall(SYS_openat, directory_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) break;
    std::memset(start, 0, sizeof start);
    raw_syscall(SYS_pread64, fd, start, sizeof start - 1, 0);
    const bool is_elf = std::memcmp(start, ELFMAG, SELFMAG) == 0;
    const ProgramKind kind = is_elf ? elf_kind(fd) : ProgramKind::kLoadsRuntime;
    if (!is_given_open) raw_syscall(SYS_close, fd);
    if (start[0] != '#' || start[1] != '!') return kind;
    directory_fd = AT_FDCWD;
    path = interpreter_of(start);
  }
  return ProgramKind::kLoadsRuntime;
}

bool find_in_path(const char* name, const char* search_path, char* found, size_t capacity) {
  const std::string_view file(name);
  const bool is_path = file.find('/') != std::string_view::npos;
  const char* directory = is_path ? "" : search_path != nullptr ? search_path : "/bin:/usr/bin";
  while (true) {
    size_t length = 0;
    while (directory[length] != 0 && directory[length] != ':') ++length;
    if (length + file.size() + 2 <= capacity) {
      std::memcpy(found, directory, length);
      found[length] = '/';
      std::memcpy(found + length + (length != 0), name, file.size() + 1);
      struct stat status {};
      if (raw_syscall(SYS_newfstatat, AT_FDCWD, found, &status, 0) == 0 && S_ISREG(status.st_mode) &&
          raw_syscall(SYS_faccessat, AT_FDCWD, found, X_OK) == 0) {
        return true;
      }
    }
    if (directory[length] == 0) return false;
    directory += length + 1;
  }
}

}  // namespace wavelens
