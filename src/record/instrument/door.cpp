#include "record/instrument/door.hpp"

#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "format/instrument.hpp"

namespace wavelens::record {

Door::Door(const Listener& listener, uint32_t pid)
    : token_(listener.token()),
      pid_(pid),
      socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  constexpr int kBacklog = 16;
  const std::string path = listener.path() + instrument::kFarewellSuffix;
  const ring::SocketAddress address(path.c_str(), path.size(), true);
  if (!socket_ ||
      bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) != 0 ||
      listen(socket_.get(), kBacklog) != 0) {
    throw system_error("cannot listen for the program at " + path, errno);
  }
}

std::optional<int> Door::exit_code() {
  if (exit_code_ || !socket_) return exit_code_;
  if (!caller_) caller_ = Fd(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!caller_) return std::nullopt;
  ucred peer{};
  socklen_t peer_size = sizeof peer;
  getsockopt(caller_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
  instrument::Farewell farewell{};
  const ssize_t size = recv(caller_.get(), &farewell, sizeof farewell, 0);
  // Any user can reach the socket, and a stranger that stays silent must not stand in the way.
  if (size < 0 && errno == EAGAIN && (static_cast<uint32_t>(peer.pid) == pid_ || peer.uid == geteuid()))
    return std::nullopt;
  if (size == sizeof farewell && farewell.token == token_) {
    exit_code_ = static_cast<int>(farewell.exit_code);
  } else {
    caller_ = Fd();
  }
  return exit_code_;
}

// A child that is sealing has these descriptors too, so closing them would not be noticed.
void Door::open() {
  shutdown(socket_.get(), SHUT_RDWR);
  shutdown(caller_.get(), SHUT_RDWR);
  socket_ = Fd();
  caller_ = Fd();
}

}  // namespace wavelens::record
