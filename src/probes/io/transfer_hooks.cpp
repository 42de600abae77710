// The system calls that move bytes, or wait for them to reach the disk.

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>

#include "probes/io/call.hpp"

using namespace wavelens::io;

namespace {

// What is only peeked at will be read again, and the result for a cut datagram may be its whole length.
ssize_t received(ssize_t result, int flags, size_t room) {
  if (result <= 0 || (flags & MSG_PEEK) != 0) return 0;
  return static_cast<ssize_t>(std::min<size_t>(result, room));
}

ssize_t received(ssize_t result, int flags, const msghdr* message) {
  size_t room = 0;
  for (size_t i = 0; result > 0 && i < message->msg_iovlen; ++i) room += message->msg_iov[i].iov_len;
  return received(result, flags, room);
}

ssize_t received_in(const mmsghdr* messages, int count, int flags) {
  ssize_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += received(messages[i].msg_len, flags, &messages[i].msg_hdr);
  return bytes;
}

ssize_t sent_in(const mmsghdr* messages, int count) {
  ssize_t bytes = 0;
  for (int i = 0; i < count; ++i) bytes += messages[i].msg_len;
  return bytes;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define MEASURED(Result, name, parameters, arguments, kind, bytes) \
  WAVELENS_STAND_IN(Result, name, parameters) {                    \
    const Call call(WAVELENS_CALL_SITE, fd);                       \
    const Result result = WAVELENS_NEXT(name) arguments;           \
    call.finish(IoEvent::kind, bytes);                             \
    return result;                                                 \
  }
#define READS(name, parameters, arguments) MEASURED(ssize_t, name, parameters, arguments, kRead, result)
#define RECEIVES(name, parameters, arguments, room) \
  MEASURED(ssize_t, name, parameters, arguments, kRead, received(result, flags, room))
#define WRITES(name, parameters, arguments) MEASURED(ssize_t, name, parameters, arguments, kWrite, result)
#define COPIES(name, parameters, arguments)                       \
  WAVELENS_STAND_IN(ssize_t, name, parameters) {                  \
    const Call call(WAVELENS_CALL_SITE, to);                      \
    return call.finish_copy(WAVELENS_NEXT(name) arguments, from); \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
READS(read, (int fd, void* data, size_t size), (fd, data, size))
READS(__read_chk, (int fd, void* data, size_t size, size_t room), (fd, data, size, room))
READS(pread, (int fd, void* data, size_t size, off_t at), (fd, data, size, at))
READS(pread64, (int fd, void* data, size_t size, off_t at), (fd, data, size, at))
READS(__pread_chk, (int fd, void* data, size_t size, off_t at, size_t room), (fd, data, size, at, room))
READS(__pread64_chk, (int fd, void* data, size_t size, off_t at, size_t room), (fd, data, size, at, room))
READS(readv, (int fd, const iovec* parts, int count), (fd, parts, count))
READS(preadv, (int fd, const iovec* parts, int count, off_t at), (fd, parts, count, at))
READS(preadv64, (int fd, const iovec* parts, int count, off_t at), (fd, parts, count, at))
READS(preadv2, (int fd, const iovec* parts, int count, off_t at, int flags), (fd, parts, count, at, flags))
READS(preadv64v2, (int fd, const iovec* parts, int count, off_t at, int flags), (fd, parts, count, at, flags))

WRITES(write, (int fd, const void* data, size_t size), (fd, data, size))
WRITES(pwrite, (int fd, const void* data, size_t size, off_t at), (fd, data, size, at))
WRITES(pwrite64, (int fd, const void* data, size_t size, off_t at), (fd, data, size, at))
WRITES(writev, (int fd, const iovec* parts, int count), (fd, parts, count))
WRITES(pwritev, (int fd, const iovec* parts, int count, off_t at), (fd, parts, count, at))
WRITES(pwritev64, (int fd, const iovec* parts, int count, off_t at), (fd, parts, count, at))
WRITES(pwritev2, (int fd, const iovec* parts, int count, off_t at, int flags), (fd, parts, count, at, flags))
WRITES(pwritev64v2, (int fd, const iovec* parts, int count, off_t at, int flags), (fd, parts, count, at, flags))

RECEIVES(recv, (int fd, void* data, size_t size, int flags), (fd, data, size, flags), size)
RECEIVES(__recv_chk, (int fd, void* data, size_t size, size_t room, int flags), (fd, data, size, room, flags), size)
RECEIVES(recvfrom, (int fd, void* data, size_t size, int flags, sockaddr* peer, socklen_t* peer_size),
         (fd, data, size, flags, peer, peer_size), size)
RECEIVES(__recvfrom_chk, (int fd, void* data, size_t size, size_t room, int flags, sockaddr* peer, socklen_t* peer_size),
         (fd, data, size, room, flags, peer, peer_size), size)
RECEIVES(recvmsg, (int fd, msghdr* message, int flags), (fd, message, flags), message)
MEASURED(int, recvmmsg, (int fd, mmsghdr* messages, unsigned count, int flags, timespec* limit),
         (fd, messages, count, flags, limit), kRead, received_in(messages, result, flags))

WRITES(send, (int fd, const void* data, size_t size, int flags), (fd, data, size, flags))
WRITES(sendto, (int fd, const void* data, size_t size, int flags, const sockaddr* peer, socklen_t peer_size),
       (fd, data, size, flags, peer, peer_size))
WRITES(sendmsg, (int fd, const msghdr* message, int flags), (fd, message, flags))
MEASURED(int, sendmmsg, (int fd, mmsghdr* messages, unsigned count, int flags), (fd, messages, count, flags),
         kWrite, sent_in(messages, result))

COPIES(sendfile, (int to, int from, off_t* at, size_t size), (to, from, at, size))
COPIES(sendfile64, (int to, int from, off_t* at, size_t size), (to, from, at, size))
COPIES(copy_file_range, (int from, off_t* from_at, int to, off_t* to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags))
COPIES(splice, (int from, off_t* from_at, int to, off_t* to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags))

MEASURED(int, fsync, (int fd), (fd), kOther, 0)
MEASURED(int, fdatasync, (int fd), (fd), kOther, 0)
// clang-format on
