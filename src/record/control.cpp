#include "record/control.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "format/directory.hpp"
#include "format/session.hpp"

namespace wavelens::record {
namespace {

ring::SocketAddress address_of(const std::string& directory) {
  struct stat status {};
  if (stat(directory.c_str(), &status) != 0)
    throw system_error("cannot open " + shell_quoted(directory), errno);
  const std::string name = fmt::format("wavelens-control-{}-{}", status.st_dev, status.st_ino);
  return {name.data(), name.size(), true};
}

bool is_trusted(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid());
}

}  // namespace

ControlListener::ControlListener(const std::string& directory)
    : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const ring::SocketAddress address = address_of(directory);
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) == 0 &&
      listen(socket_.get(), 8) == 0)
    return;
  const Error error = system_error("`wavelens control` will not reach this recording", errno);
  tell(error.what(), "Record into another directory if you need it.");
  socket_ = Fd();
}

void ControlListener::add_waits(std::vector<pollfd>& waits) const {
  waits.push_back({socket_.get(), POLLIN, 0});
  for (const Fd& connection : connections_) waits.push_back({connection.get(), POLLIN, 0});
}

void ControlListener::serve(const std::function<ControlState(ControlRequest)>& answer) {
  constexpr size_t kMostConnections = 8;
  // A failing accept costs many times what a poll does, and this runs hundreds of times a second.
  if (pollfd wait{socket_.get(), POLLIN, 0}; poll(&wait, 1, 0) > 0) {
    if (connections_.size() == kMostConnections) connections_.erase(connections_.begin());
    if (Fd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)); connection)
      connections_.push_back(std::move(connection));
  }
  std::erase_if(connections_, [&](const Fd& connection) {
    ControlRequest request{};
    const ssize_t size = recv(connection.get(), &request, sizeof request, 0);
    if (size <= 0) return size == 0 || errno != EAGAIN;
    const ControlState state = is_trusted(connection.get()) ? answer(request) : ControlState::kForbidden;
    send(connection.get(), &state, sizeof state, MSG_NOSIGNAL);
    return true;
  });
}

ControlState send_control(const std::string& directory, ControlRequest request) {
  const ring::SocketAddress address = address_of(directory);
  const std::string name = shell_quoted(directory);
  if (!format::is_recording(directory))
    throw Error(name + " is not a recording", "Name the directory that `wavelens record -o` was given.");
  const Fd connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const timeval patience{10, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, option, &patience, sizeof patience);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) != 0 &&
      errno != EAGAIN) {
    throw Error("nothing is recording into " + name + " here",
                "If the recorder still runs, do this on its machine and in its container.");
  }
  ControlState state{};
  if (send(connection.get(), &request, sizeof request, MSG_NOSIGNAL) <= 0 ||
      recv(connection.get(), &state, sizeof state, 0) <= 0)
    throw Error("the recorder of " + name + " does not answer", "It may have been stopped, or be finishing.");
  if (state == ControlState::kForbidden)
    throw Error(name + " is being recorded by another user", "Do this as that user, or as root.");
  return state;
}

}  // namespace wavelens::record
