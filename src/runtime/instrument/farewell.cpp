#include "runtime/instrument/farewell.hpp"

#include <poll.h>

#include <cerrno>

#include "format/instrument.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {

bool is_served() {
  return process.has_session && process.settings.served_pid == raw_syscall(SYS_getpid);
}

void bid_farewell(int status) {
  char path[ring::SocketAddress::kLongestPath + 1];
  const size_t length = std::strlen(process.settings.socket_path);
  std::memcpy(path, process.settings.socket_path, length);
  path[length] = instrument::kFarewellSuffix;
  const ring::SocketAddress address(path, length + 1, true);
  const instrument::Farewell farewell{process.settings.session.token, status & 0xFF};

  // The program would be gone by now, so no timer or child of its own may change how it ends.
  const SignalsBlocked blocked;
  change_real_mask(SIG_UNBLOCK, signal_bit(SIGINT) | signal_bit(SIGTERM));
  const TransientFd socket(
      raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (raw_syscall(SYS_connect, socket.get(), &address.address, address.size) != 0 || !socket.is_ours() ||
      raw_syscall(SYS_sendto, socket.get(), &farewell, sizeof farewell, MSG_NOSIGNAL) < 0) {
    return;
  }
  timespec patience{120, 0};  // if it is still sealing by then, a reader can do the rest
  pollfd wait{static_cast<int>(socket.get()), POLLIN, 0};
  while (raw_syscall(SYS_ppoll, &wait, 1, &patience, nullptr) == -EINTR) continue;
}

}  // namespace wavelens::runtime
