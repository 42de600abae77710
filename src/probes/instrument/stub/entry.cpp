// What an instrumented file runs first. A program gets here before any constructor, and calls exec on itself
// to have the runtime preloaded. A library may be loaded at any time, so it loads the runtime.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <cerrno>

#include "probes/instrument/stub/loader.hpp"
#include "probes/instrument/stub/recorder_start.hpp"

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): `wavelens instrument` fills it in
extern "C" [[gnu::visibility("hidden")]] const wavelens::instrument::StubHead wavelens_stub_head;

namespace wavelens::instrument {
namespace {

using Initialiser = void (*)(int, char**, char**);

constexpr size_t kLongestAnswer = size_t{1} << 20;
constexpr char kOwnFile[] = "/proc/self/exe";

bool has_session(const Loader& loader, Words environment) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (is_same_variable(*environment, kNoSession)) return true;
  }
  return loader.find("wavelens_probe_host") != nullptr;  // the program may have cleared its environment
}

// The kernel puts the auxiliary vector after the first environment.
const char* started_path(Words environment) {
  const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(environment + count_of(environment) + 1);
  while (entry->a_type != AT_NULL && entry->a_type != AT_EXECFN) ++entry;
  return entry->a_type == AT_NULL ? "" : reinterpret_cast<const char*>(entry->a_un.a_val);
}

bool is_own_file(const char* path) {
  struct stat named {};
  struct stat own {};
  if (raw_syscall(SYS_stat, path, &named) != 0) return false;
  return raw_syscall(SYS_stat, kOwnFile, &own) != 0 ||
         (named.st_dev == own.st_dev && named.st_ino == own.st_ino);
}

// For a program that was started by a script's #! line, through the loader, or from a descriptor.
void exec_as_kernel_did(Words environment) {
  constexpr size_t kLongestCommand = size_t{8} << 20;
  const Pages text(kLongestCommand);
  const long fd = raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  size_t size = 0;
  for (long count = 0; (count = raw_syscall(SYS_read, fd, text.bytes() + size, text.size() - size)) > 0;)
    size += count;
  raw_syscall(SYS_close, fd);
  const Pages words((size + 1) * sizeof(char*));
  if (size == 0 || !words) return;
  list_words({text.bytes(), size}, words.words());
  raw_syscall(SYS_execve, kOwnFile, words.words(), environment);
}

// Also if there is no recorder: the mark in the environment keeps libraries and children from trying again.
void restart_program(Words arguments, Words environment) {
  const Pages room(kLongestAnswer);
  const Answer answer = start_recorder(wavelens_stub_head, environment, room);
  const Environment changed(environment, answer.variables);
  // Under Yama, only an ancestor could otherwise see where a thread waits.
  if (answer.library != nullptr) raw_syscall(SYS_prctl, PR_SET_PTRACER, answer.recorder);
  if (changed.words() != nullptr) {
    // The process is named after the path that it is started by.
    const char* path = started_path(environment);
    if (is_own_file(path)) raw_syscall(SYS_execve, path, arguments, changed.words());
    exec_as_kernel_did(changed.words());
  }
  if (answer.library != nullptr) complain("it cannot run again ", kOwnFile);
}

void load_runtime(const Loader& loader, char**& environment) {
  constexpr int kByLibc = INT32_MIN;  // __RTLD_DLOPEN
  Pages room(kLongestAnswer);
  const Answer answer = start_recorder(wavelens_stub_head, environment, room);
  // This library may be unloaded, so no entry may lie in it.
  std::string_view variables = answer.variables;
  if (answer.library == nullptr && room)
    variables = {static_cast<char*>(__builtin_memcpy(room.bytes(), variables.data(), variables.size())),
                 variables.size()};
  Environment changed(environment, variables);
  if (!room || changed.words() == nullptr) return;
  // The old list stays, since another thread may be reading it.
  __atomic_store_n(&environment, changed.words(), __ATOMIC_RELEASE);
  changed.keep();
  room.keep();
  if (answer.library == nullptr) return;

  // Before glibc 2.34, dlopen is in a library that the program may lack.
  using Open = void* (*)(const char*, int);
  const auto inner_open = reinterpret_cast<Open>(loader.find("__libc_dlopen_mode"));
  const auto open = inner_open != nullptr ? inner_open : reinterpret_cast<Open>(loader.find("dlopen"));
  const int mode = RTLD_NOW | RTLD_GLOBAL | (inner_open != nullptr ? kByLibc : 0);
  if (open == nullptr || open(answer.library, mode) == nullptr) complain("it cannot load ", answer.library);
}

[[gnu::noinline]] void start_recording(const void* loader_code, Words arguments, Words environment) {
  const Loader loader(loader_code);
  if (!loader.is_usable()) return;
  if (wavelens_stub_head.is_library == 0) {
    if (!has_session(loader, environment)) restart_program(arguments, environment);
    return;
  }
  auto* const present = static_cast<char***>(loader.find("__environ"));
  const auto errno_place = reinterpret_cast<int* (*)()>(loader.find("__errno_location"));
  if (present == nullptr || errno_place == nullptr) return;
  // A library that does not need libc may be initialised before it.
  if (*present == nullptr && environment != nullptr) *present = const_cast<char**>(environment);
  if (has_session(loader, *present)) return;
  const int saved_errno = *errno_place();
  load_runtime(loader, *present);
  *errno_place() = saved_errno;
}

}  // namespace
}  // namespace wavelens::instrument

extern "C" void wavelens_stub_entry(int count, char** arguments, char** environment) {
  using namespace wavelens::instrument;
  const StubHead& head = wavelens_stub_head;
  start_recording(__builtin_return_address(0), arguments, environment);
  const uintptr_t bias = reinterpret_cast<uintptr_t>(&head) - head.address;
  // The last is reached by a jump, since the stub has no unwind table to lead from it to the loader.
  const auto* displaced = reinterpret_cast<const Initialiser*>(bias + head.preinit_array);
  for (size_t i = 1; i < head.preinit_count; ++i) (*displaced++)(count, arguments, environment);
  if (head.preinit_count != 0) return (*displaced)(count, arguments, environment);
  if (head.init != 0) reinterpret_cast<Initialiser>(bias + head.init)(count, arguments, environment);
}
