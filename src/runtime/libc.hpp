// The functions that our hooks stand in front of, and those that only some C libraries have.
#pragma once

#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <ucontext.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>

#define WAVELENS_HOOK extern "C" __attribute__((visibility("default")))

namespace wavelens::runtime {

using Arguments = char* const*;
using SetAction = int (*)(int, const struct sigaction*, struct sigaction*);
using SetHandler = sighandler_t (*)(int, sighandler_t);
using SetMask = int (*)(int, const sigset_t*, sigset_t*);
using Spawn = int (*)(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                      Arguments, Arguments);

// What _dl_find_object fills in, as glibc 2.35 defines it.
struct FoundObject {
  uint64_t flags;
  void* map_start;
  void* map_end;
  void* link_map;
  uint64_t rest[8];
};

// A member is null where the C library lacks the function.
struct Libc {
  SetAction sigaction;
  SetAction plain_sigaction;  // under a name that sanitizers leave alone
  SetHandler signal, sysv_signal, sigset;
  SetMask sigprocmask, pthread_sigmask;
  int (*sigaltstack)(const stack_t*, stack_t*);
  int (*sigsuspend)(const sigset_t*);
  int (*sigwait)(const sigset_t*, int*);
  int (*sigtimedwait)(const sigset_t*, siginfo_t*, const timespec*);
  int (*ppoll)(pollfd*, nfds_t, const timespec*, const sigset_t*);
  int (*pselect)(int, fd_set*, fd_set*, fd_set*, const timespec*, const sigset_t*);
  int (*epoll_pwait)(int, epoll_event*, int, int, const sigset_t*);

  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  int (*thrd_create)(pthread_t*, int (*)(void*), void*);
  int (*clone)(int (*)(void*), void*, int, void*, ...);
  pid_t (*bare_fork)();
  void (*exit_at_once)(int);
  int (*on_exit)(void (*)(int, void*), void*);
  int (*register_atfork)(void (*)(), void (*)(), void (*)(), void*);

  int (*execve)(const char*, Arguments, Arguments);
  int (*execvpe)(const char*, Arguments, Arguments);
  int (*execveat)(int, const char*, Arguments, Arguments, int);
  int (*fexecve)(int, Arguments, Arguments);
  Spawn posix_spawn, posix_spawnp;
  int (*system)(const char*);
  FILE* (*popen)(const char*, const char*);

  // Not called by name: a sanitizer in the executable would intercept that before it is ready.
  int (*iterate_objects)(int (*)(dl_phdr_info*, size_t, void*), void*);
  int (*find_object)(const void*, FoundObject*);
  void (*makecontext)(ucontext_t*, void (*)(), int, ...);
  const void* link_maps;                         // the loader's r_debug
  const void *open_library, *open_in_namespace;  // only jumped to
  int (*close_library)(void*);
  size_t (*configuration_text)(int, char*, size_t);
  bool is_glibc;
};

// Looks all of them up on first use, so that no later hook disturbs dlerror or enters the loader.
const Libc& libc();

// For a hook that the program found by name although the C library has no such function.
inline int missing_function() {
  errno = ENOSYS;
  return -1;
}

}  // namespace wavelens::runtime
