// Every way in libc to start a program with a chosen environment. libc's own calls between them cannot be
// hooked.

#include <alloca.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "runtime/child_environment.hpp"
#include "runtime/libc.hpp"
#include "runtime/probe_host.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"

using namespace wavelens;
using namespace wavelens::runtime;

namespace {

// For the length of an exec call, stops this thread's interrupts and gives the kernel the program's own mask
// and disposition, which the next program inherits. A signal of ours left pending could kill it.
class Handover {
 public:
  Handover() {
    if (is_mask_virtual()) {
      thread_ = Thread::current();
      if (thread_ != nullptr) thread_->pause();
      discard_pending_interrupts();
      const int64_t cpu_ns = flush_process(true);
      if (process.is_recording) process.channel.header().cpu_ns_at_exec = cpu_ns;
      is_blocked_ = program_blocks_signal();
      if (is_blocked_) change_real_mask(SIG_BLOCK, signal_bit(process.signal));
    }
    is_ignored_ = process.signal != 0 && pass_on_ignoring();
  }
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;

  ~Handover() {
    const int saved_errno = errno;
    if (is_ignored_) install_handler();
    if (is_blocked_) change_real_mask(SIG_UNBLOCK, signal_bit(process.signal));
    if (thread_ != nullptr) thread_->resume();
    note_failed_exec();
    errno = saved_errno;
  }

 private:
  Thread* thread_ = nullptr;
  bool is_blocked_ = false;
  bool is_ignored_ = false;
};

[[gnu::noinline]] ProgramKind kind_in_path(const char* name) {
  char path[1024];  // small, as the caller's stack may be
  const bool is_found =
      name != nullptr && find_in_path(name, find_variable(environ, "PATH"), path, sizeof path);
  return is_found ? program_kind(AT_FDCWD, path) : ProgramKind::kLoadsRuntime;
}

template <class Start>
auto with_environment(Arguments environment, ProgramKind kind, Start start) {
  const ChildEnvironment child(environment, kind);
  void* memory = alloca(child.bytes_needed());
  return start(child.build(memory));
}

template <class Exec>
int exec_with(Arguments environment, ProgramKind kind, Exec exec) {
  return with_environment(environment, kind, [&](Arguments prepared) {
    const Handover handover;
    return exec(prepared);
  });
}

int exec_path(const char* path, Arguments words, Arguments environment) {
  return exec_with(environment, program_kind(AT_FDCWD, path),
                   [&](Arguments prepared) { return libc().execve(path, words, prepared); });
}

int exec_name(const char* name, Arguments words, Arguments environment) {
  return exec_with(environment, kind_in_path(name),
                   [&](Arguments prepared) { return libc().execvpe(name, words, prepared); });
}

// Gathers the words of execl and its like, and then the environment if one follows them.
int exec_list(int (*exec)(const char*, Arguments, Arguments), const char* program, const char* first,
              va_list rest, bool has_environment) {
  va_list counter;
  va_copy(counter, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counter, const char*)) ++count;
  va_end(counter);

  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) words[i] = va_arg(rest, char*);
  return exec(program, words, has_environment ? va_arg(rest, Arguments) : environ);
}

struct SpawnCall {
  pid_t* pid;
  const char* program;
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
  Arguments words;
  Arguments environment;
};

// The child inherits the kernel's mask unless it is given one, so a virtual block has to be spelled out.
int spawn_with(Spawn spawn, const SpawnCall& call, ProgramKind kind) {
  posix_spawnattr_t attributes = call.attributes != nullptr ? *call.attributes : posix_spawnattr_t{};
  short flags = 0;
  posix_spawnattr_getflags(&attributes, &flags);
  if ((flags & POSIX_SPAWN_SETSIGMASK) == 0 && is_mask_virtual() && program_blocks_signal()) {
    sigset_t mask{};
    exchange_mask(libc().pthread_sigmask, SIG_BLOCK, nullptr, &mask);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, static_cast<short>(flags | POSIX_SPAWN_SETSIGMASK));
  }
  return with_environment(call.environment, kind, [&](Arguments prepared) {
    return spawn(call.pid, call.program, call.actions, &attributes, call.words, prepared);
  });
}

bool is_only_thread() {
  constexpr nlink_t kLinksWithOneThread = 3;
  struct stat tasks {};
  return raw_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) == 0 &&
         tasks.st_nlink == kLinksWithOneThread;
}

// system and popen give their shell `environ`. If our variables have gone from that, they are lent to it for
// the length of the call, but only where no other thread could see the loan or lose a change of its own to
// it.
template <class Start>
auto with_shell_environment(Start start) {
  if (!process.wants_events() || passes_on_runtime(environ)) return start();
  if (!is_only_thread()) {
    process.channel.count(ring::Mishap::kShellWithoutRuntime);
    return start();
  }
  return with_environment(environ, program_kind(AT_FDCWD, "/bin/sh"), [&](Arguments prepared) {
    char** const own = environ;
    environ = const_cast<char**>(prepared);
    const auto result = start();
    environ = own;
    return result;
  });
}

}  // namespace

WAVELENS_HOOK int system(const char* command) {
  return with_shell_environment([&] { return libc().system(command); });
}

WAVELENS_HOOK FILE* popen(const char* command, const char* mode) {
  return with_shell_environment([&] { return libc().popen(command, mode); });
}

WAVELENS_HOOK int execve(const char* path, Arguments words, Arguments environment) noexcept {
  return exec_path(path, words, environment);
}

WAVELENS_HOOK int execv(const char* path, Arguments words) noexcept {
  return exec_path(path, words, environ);
}

WAVELENS_HOOK int execvpe(const char* name, Arguments words, Arguments environment) noexcept {
  return exec_name(name, words, environment);
}

WAVELENS_HOOK int execvp(const char* name, Arguments words) noexcept {
  return exec_name(name, words, environ);
}

WAVELENS_HOOK int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_path, path, first, rest, false);
  va_end(rest);
  return result;
}

WAVELENS_HOOK int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_path, path, first, rest, true);
  va_end(rest);
  return result;
}

WAVELENS_HOOK int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_name, name, first, rest, false);
  va_end(rest);
  return result;
}

WAVELENS_HOOK int fexecve(int fd, Arguments words, Arguments environment) noexcept {
  return exec_with(environment, program_kind(fd, ""),
                   [&](Arguments prepared) { return libc().fexecve(fd, words, prepared); });
}

WAVELENS_HOOK int execveat(int fd, const char* path, Arguments words, Arguments environment,
                           int flags) noexcept {
  if (libc().execveat == nullptr) return missing_function();
  return exec_with(environment, program_kind(fd, path),
                   [&](Arguments prepared) { return libc().execveat(fd, path, words, prepared, flags); });
}

WAVELENS_HOOK int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                              const posix_spawnattr_t* attributes, Arguments words, Arguments environment) {
  return spawn_with(libc().posix_spawn, {pid, path, actions, attributes, words, environment},
                    program_kind(AT_FDCWD, path));
}

WAVELENS_HOOK int posix_spawnp(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, Arguments words, Arguments environment) {
  return spawn_with(libc().posix_spawnp, {pid, name, actions, attributes, words, environment},
                    kind_in_path(name));
}
