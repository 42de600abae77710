#include "base/program_kind.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>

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
  return path.find("ld-linux") == 0 || path.find("ld-lsb") == 0 || path.find("ld.so") == 0;
}

ProgramKind elf_kind(long fd) {
  Elf64_Ehdr header{};
  if (!read_exactly(fd, 0, header)) return ProgramKind::kLoadsRuntime;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) return ProgramKind::kForeign;
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    if (!read_exactly(fd, header.e_phoff + i * sizeof segment, segment)) break;
    if (segment.p_type != PT_INTERP) continue;
    char end_of_path[32] = {};
    const uint64_t size = std::min<uint64_t>(segment.p_filesz, sizeof end_of_path);
    raw_syscall(SYS_pread64, fd, end_of_path, size, segment.p_offset + segment.p_filesz - size);
    return names_glibc_loader({end_of_path, size}) ? ProgramKind::kLoadsRuntime : ProgramKind::kForeign;
  }
  return ProgramKind::kStatic;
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
    if (names_glibc_loader(path)) break;  // it has no interpreter, but does preload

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
