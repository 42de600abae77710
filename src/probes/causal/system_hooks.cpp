// Sleeps, futexes and descriptors.

#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probes/causal/pacing.hpp"

using namespace wavelens;
using namespace wavelens::causal;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define WAITS(Result, name, parameters, arguments, was_woken)                      \
  WAVELENS_STAND_IN(Result, name, parameters) {                                    \
    return causal::wait([=] { return WAVELENS_NEXT(name) arguments; },             \
                        []([[maybe_unused]] Result result) { return was_woken; }); \
  }
#define SLEEPS(Result, name, parameters, arguments) WAITS(Result, name, parameters, arguments, false)
#define POLLS(name, parameters, arguments) WAITS(int, name, parameters, arguments, result > 0)
// Only the kernel knows whether these blocked, and for what. Catching up asks it.
#define READS(name, parameters, arguments)                \
  WAVELENS_STAND_IN(ssize_t, name, parameters) {          \
    const ssize_t result = WAVELENS_NEXT(name) arguments; \
    catch_up();                                           \
    return result;                                        \
  }
#define WRITES(name, parameters, arguments)      \
  WAVELENS_STAND_IN(ssize_t, name, parameters) { \
    catch_up();                                  \
    return WAVELENS_NEXT(name) arguments;        \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
SLEEPS(unsigned, sleep, (unsigned seconds), (seconds))
SLEEPS(int, usleep, (useconds_t length), (length))
SLEEPS(int, nanosleep, (const timespec* length, timespec* left), (length, left))
SLEEPS(int, thrd_sleep, (const timespec* length, timespec* left), (length, left))
SLEEPS(int, clock_nanosleep, (clockid_t clock, int flags, const timespec* length, timespec* left),
       (clock, flags, length, left))

POLLS(poll, (pollfd* fds, nfds_t count, int timeout), (fds, count, timeout))
POLLS(ppoll, (pollfd* fds, nfds_t count, const timespec* timeout, const sigset_t* mask),
      (fds, count, timeout, mask))
POLLS(select, (int count, fd_set* in, fd_set* out, fd_set* failed, timeval* timeout),
      (count, in, out, failed, timeout))
POLLS(pselect,
      (int count, fd_set* in, fd_set* out, fd_set* failed, const timespec* timeout, const sigset_t* mask),
      (count, in, out, failed, timeout, mask))
POLLS(epoll_wait, (int fd, epoll_event* events, int count, int timeout), (fd, events, count, timeout))
POLLS(epoll_pwait, (int fd, epoll_event* events, int count, int timeout, const sigset_t* mask),
      (fd, events, count, timeout, mask))

READS(read, (int fd, void* data, size_t size), (fd, data, size))
READS(readv, (int fd, const iovec* parts, int count), (fd, parts, count))
READS(recv, (int fd, void* data, size_t size, int flags), (fd, data, size, flags))
READS(recvfrom, (int fd, void* data, size_t size, int flags, sockaddr* from, socklen_t* from_size),
      (fd, data, size, flags, from, from_size))
READS(recvmsg, (int fd, msghdr* message, int flags), (fd, message, flags))

WRITES(write, (int fd, const void* data, size_t size), (fd, data, size))
WRITES(writev, (int fd, const iovec* parts, int count), (fd, parts, count))
WRITES(send, (int fd, const void* data, size_t size, int flags), (fd, data, size, flags))
WRITES(sendto, (int fd, const void* data, size_t size, int flags, const sockaddr* to, socklen_t to_size),
       (fd, data, size, flags, to, to_size))
WRITES(sendmsg, (int fd, const msghdr* message, int flags), (fd, message, flags))
// clang-format on

// The waits of C++, Rust and LLVM's OpenMP come this way. An allocator may too, while the function behind a
// hook is being looked up, so this makes the system call itself.
WAVELENS_STAND_IN(long, syscall, (long number, long a, long b, long c, long d, long e, long f)) {
  const auto call = [=] { return raw_syscall(number, a, b, c, d, e, f); };
  const int operation = static_cast<int>(b) & FUTEX_CMD_MASK;
  const bool is_futex = number == SYS_futex;
  const bool is_wait =
      operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
  if (is_futex && !is_wait) catch_up();
  const long result =
      is_futex && is_wait ? causal::wait(call, [](long outcome) { return outcome != -ETIMEDOUT; }) : call();
  constexpr long kHighestError = 4095;
  if (result >= 0 || result < -kHighestError) return result;
  errno = static_cast<int>(-result);
  return -1;
}
