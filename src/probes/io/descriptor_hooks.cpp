// The calls that make and close descriptors. Opening and closing a file are measured; the rest are only
// followed, so that names stay right.

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdarg>

#include "probes/io/call.hpp"

using namespace wavelens::io;

namespace {

bool takes_mode(int flags) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
}

void forget_pair(int result, const int* fds) {
  if (result != 0) return;
  forget(fds[0]);
  forget(fds[1]);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define OPENS(name, parameters, arguments)                           \
  WAVELENS_STAND_IN(int, name, parameters) {                         \
    const Call call = Call::opening(WAVELENS_CALL_SITE);             \
    return call.finish_opening(WAVELENS_NEXT(name) arguments, path); \
  }
#define OPENS_WITH_MODE(name, parameters, arguments)                  \
  WAVELENS_STAND_IN(int, name, parameters) {                          \
    va_list rest;                                                     \
    va_start(rest, flags);                                            \
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0; \
    va_end(rest);                                                     \
    const Call call = Call::opening(WAVELENS_CALL_SITE);              \
    return call.finish_opening(WAVELENS_NEXT(name) arguments, path);  \
  }
#define FOLLOWED(name, parameters, arguments, afterwards) \
  WAVELENS_STAND_IN(int, name, parameters) {              \
    const int result = WAVELENS_NEXT(name) arguments;     \
    afterwards;                                           \
    return result;                                        \
  }
// The third argument, if there is one, fits in a word.
#define CONTROLS(name)                                                       \
  WAVELENS_STAND_IN(int, name, (int fd, int command, ...)) {                 \
    va_list rest;                                                            \
    va_start(rest, command);                                                 \
    const int result = WAVELENS_NEXT(name)(fd, command, va_arg(rest, long)); \
    va_end(rest);                                                            \
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) forget(result);    \
    return result;                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
OPENS_WITH_MODE(open, (const char* path, int flags, ...), (path, flags, mode))
OPENS_WITH_MODE(open64, (const char* path, int flags, ...), (path, flags, mode))
OPENS_WITH_MODE(openat, (int directory, const char* path, int flags, ...), (directory, path, flags, mode))
OPENS_WITH_MODE(openat64, (int directory, const char* path, int flags, ...), (directory, path, flags, mode))
OPENS(__open_2, (const char* path, int flags), (path, flags))
OPENS(__open64_2, (const char* path, int flags), (path, flags))
OPENS(__openat_2, (int directory, const char* path, int flags), (directory, path, flags))
OPENS(__openat64_2, (int directory, const char* path, int flags), (directory, path, flags))
OPENS(creat, (const char* path, mode_t mode), (path, mode))
OPENS(creat64, (const char* path, mode_t mode), (path, mode))
OPENS(mkstemp, (char* path), (path))
OPENS(mkstemp64, (char* path), (path))
OPENS(mkostemp, (char* path, int flags), (path, flags))
OPENS(mkostemp64, (char* path, int flags), (path, flags))

CONTROLS(fcntl)
CONTROLS(fcntl64)
FOLLOWED(dup, (int fd), (fd), forget(result))
FOLLOWED(dup2, (int fd, int to), (fd, to), forget(result))
FOLLOWED(dup3, (int fd, int to, int flags), (fd, to, flags), forget(result))
FOLLOWED(pipe, (int* fds), (fds), forget_pair(result, fds))
FOLLOWED(pipe2, (int* fds, int flags), (fds, flags), forget_pair(result, fds))
FOLLOWED(socket, (int domain, int type, int protocol), (domain, type, protocol), forget(result))
FOLLOWED(socketpair, (int domain, int type, int protocol, int* fds), (domain, type, protocol, fds), forget_pair(result, fds))
FOLLOWED(connect, (int fd, const sockaddr* peer, socklen_t size), (fd, peer, size), forget(fd))
FOLLOWED(accept, (int fd, sockaddr* peer, socklen_t* size), (fd, peer, size), forget(result))
FOLLOWED(accept4, (int fd, sockaddr* peer, socklen_t* size, int flags), (fd, peer, size, flags), forget(result))
FOLLOWED(eventfd, (unsigned count, int flags), (count, flags), forget(result))
FOLLOWED(memfd_create, (const char* name, unsigned flags), (name, flags), forget(result))
// clang-format on

WAVELENS_STAND_IN(int, close, (int fd)) {
  const Call call = Call::closing(WAVELENS_CALL_SITE, fd);
  const int result = WAVELENS_NEXT(close)(fd);
  forget(fd);
  return call.finish_closing(result);
}

WAVELENS_STAND_IN(int, closedir, (DIR * directory)) {
  DIR* volatile maybe_null = directory;  // glibc's headers deny what its code allows
  const int fd = maybe_null != nullptr ? dirfd(directory) : kNoDescriptor;
  const int result = WAVELENS_NEXT(closedir)(directory);
  forget(fd);
  return result;
}

// Before glibc 2.34, a program can find these two only by name.
WAVELENS_STAND_IN(int, close_range, (unsigned first, unsigned last, int flags)) {
  const auto next = WAVELENS_NEXT(close_range);
  if (next == nullptr) errno = ENOSYS;
  const int result = next != nullptr ? next(first, last, flags) : -1;
  forget_all();
  return result;
}

WAVELENS_STAND_IN(void, closefrom, (int first)) {
  if (const auto next = WAVELENS_NEXT(closefrom)) {
    next(first);
  } else {
    rlimit limit{};
    wavelens::raw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
    for (rlim_t fd = first < 0 ? 0 : first; fd < limit.rlim_cur; ++fd) wavelens::raw_syscall(SYS_close, fd);
  }
  forget_all();
}
