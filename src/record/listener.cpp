#include "record/listener.hpp"

#include <fmt/core.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.hpp"
#include "record/installation.hpp"

namespace wavelens::record {
namespace {

uint64_t random_number() {
  uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) != sizeof number)
    throw system_error("cannot get random bytes", errno);
  return number;
}

Fd listen_at(const std::string& path, bool is_abstract) {
  const ring::SocketAddress address(path.c_str(), path.size(), is_abstract);
  Fd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) != 0 ||
      listen(listener.get(), 65535) != 0) {
    return {};
  }
  if (!is_abstract) chmod(path.c_str(), 0666);
  return listener;
}

std::string socket_directory() {
  try {
    return private_directory();
  } catch (const Error&) {
    return "/nonexistent";  // the abstract socket alone serves all but a new network namespace
  }
}

using Descriptors = std::array<int, 2>;

// -1 for each that is absent.
Descriptors received_descriptors(msghdr& message) {
  Descriptors fds{-1, -1};
  const cmsghdr* rights = CMSG_FIRSTHDR(&message);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(fds.data(), CMSG_DATA(rights), std::min(sizeof fds, rights->cmsg_len - CMSG_LEN(0)));
  return fds;
}

}  // namespace

Listener::Listener()
    : token_(random_number()), path_(fmt::format("{}/{:016x}.socket", socket_directory(), random_number())) {
  for (const bool is_abstract : {false, true}) {
    if (Fd socket = listen_at(path_, is_abstract)) sockets_.push_back(std::move(socket));
  }
  if (sockets_.empty()) throw system_error("cannot listen for the program at " + path_, errno);
}

Listener::~Listener() {
  if (is_owner_) unlink(path_.c_str());
}

void Listener::add_waits(std::vector<pollfd>& waits) const {
  for (const Fd& socket : sockets_) waits.push_back({socket.get(), POLLIN, 0});
  for (const Connection& connection : connections_) waits.push_back({connection.socket.get(), POLLIN, 0});
}

std::optional<Arrival> Listener::next() {
  std::optional<Arrival> arrival;
  for (size_t i = 0; !arrival && (i < connections_.size() || accept_one());) {
    if (receive(connections_[i], arrival) == Received::kDone) {
      connections_.erase(connections_.begin() + static_cast<ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
  return arrival;
}

bool Listener::accept_one() {
  constexpr int64_t kLongestSilence = 60 * kSecond;
  for (const Fd& listener : sockets_) {
    Fd socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) continue;
    connections_.push_back({std::move(socket), monotonic_ns() + kLongestSilence});
    return true;
  }
  return false;
}

Listener::Received Listener::receive(Connection& connection, std::optional<Arrival>& arrival) const {
  ring::Hello hello{};
  char text[ring::kMostVariableBytes + ring::kLongestCommand];
  iovec parts[] = {{&hello, sizeof hello}, {text, sizeof text}};
  alignas(cmsghdr) char control[CMSG_LEN(sizeof(Descriptors))] = {};
  msghdr message{nullptr, 0, parts, std::size(parts), control, sizeof control, 0};
  const ssize_t size = recvmsg(connection.socket.get(), &message, MSG_CMSG_CLOEXEC);
  if (size < 0)
    return errno == EAGAIN && monotonic_ns() < connection.deadline_ns ? Received::kNotYet : Received::kDone;

  const Descriptors fds = received_descriptors(message);
  Fd memory(fds[0]);
  Fd executable(fds[1]);
  ucred peer{};
  socklen_t peer_size = sizeof peer;
  getsockopt(connection.socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
  const bool is_question =
      hello.purpose == ring::Purpose::kPlan || hello.purpose == ring::Purpose::kPythonFunction;
  if (static_cast<size_t>(size) >= sizeof hello && hello.token == token_ && (memory || is_question)) {
    // Some sandboxes answer with the asker's own pid.
    const uint32_t pid = peer.pid > 0 && peer.pid != getpid() ? peer.pid : hello.own_pid;
    const std::string_view rest(text, size - sizeof hello);
    const std::string_view variables = rest.substr(0, hello.variable_bytes);
    arrival = Arrival{pid,
                      hello,
                      std::string(variables),
                      std::string(rest.substr(variables.size())),
                      std::move(memory),
                      std::move(executable),
                      is_question ? std::move(connection.socket) : Fd()};
  }
  return Received::kDone;
}

}  // namespace wavelens::record
