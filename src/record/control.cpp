#include "record/control.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "format/directory.hpp"
#include "format/session.hpp"

namespace wavelens::record {
namespace {

constexpr int kMostRecorders = 1024;  // of one directory, on one machine

ring::SocketAddress address_of(const std::string& id, int slot) {
  const std::string name =
      fmt::format("wavelens-control-{}{}", id, slot == 0 ? "" : fmt::format("-{}", slot));
  return {name.data(), name.size(), true};
}

// Recorders that have ended leave gaps, so every name is tried.
std::vector<Fd> connect_to_all(const std::string& directory) {
  const std::string id = directory_id(directory);
  std::vector<Fd> connections;
  Fd next;
  for (int slot = 0; slot < kMostRecorders; ++slot) {
    if (!next) next = Fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const ring::SocketAddress address = address_of(id, slot);
    if (connect(next.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) == 0 ||
        errno == EAGAIN)
      connections.push_back(std::exchange(next, Fd()));
  }
  return connections;
}

std::vector<ControlState> ask_all(std::vector<Fd> connections, ControlRequest request) {
  std::erase_if(connections, [&](const Fd& connection) {
    return send(connection.get(), &request, sizeof request, MSG_NOSIGNAL) <= 0;
  });
  const int64_t deadline_ns = monotonic_ns() + 10 * kSecond;
  std::vector<ControlState> states;
  for (const Fd& connection : connections) {
    pollfd wait{connection.get(), POLLIN, 0};
    poll(&wait, 1, static_cast<int>(std::max<int64_t>(deadline_ns - monotonic_ns(), 0) / kMillisecond));
    if (ControlState state{}; recv(connection.get(), &state, sizeof state, 0) > 0) states.push_back(state);
  }
  return states;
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
  const std::string id = directory_id(directory);
  for (int slot = 0; slot < kMostRecorders; ++slot) {
    const ring::SocketAddress address = address_of(id, slot);
    if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address.address), address.size) == 0 &&
        listen(socket_.get(), 8) == 0)
      return;
    if (errno != EADDRINUSE) break;
  }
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

std::string directory_id(const std::string& directory) {
  struct stat status {};
  if (stat(directory.c_str(), &status) != 0)
    throw system_error("cannot open " + shell_quoted(directory), errno);
  return fmt::format("{}-{}", status.st_dev, status.st_ino);
}

bool has_recorder_here(const std::string& directory) {
  return !connect_to_all(directory).empty();
}

ControlAnswer send_control(const std::string& directory, ControlRequest request) {
  std::vector<Fd> connections = connect_to_all(directory);
  const std::string name = shell_quoted(directory);
  if (!format::is_recording(directory))
    throw Error(name + " is not a recording", "Name the directory that `wavelens record -o` was given.");
  if (connections.empty()) {
    throw Error("nothing is recording into " + name + " here",
                "If the recorder still runs, do this on its machine and in its container.");
  }
  const std::vector<ControlState> states = ask_all(std::move(connections), request);
  if (states.empty())
    throw Error("the recorder of " + name + " does not answer", "It may have been stopped, or be finishing.");
  const auto has = [&](ControlState state) { return std::count(states.begin(), states.end(), state) != 0; };
  if (has(ControlState::kForbidden))
    throw Error(name + " is being recorded by another user", "Do this as that user, or as root.");
  return {has(ControlState::kStarted)   ? ControlState::kStarted
          : has(ControlState::kStopped) ? ControlState::kStopped
                                        : ControlState::kEnded,
          states.size()};
}

}  // namespace wavelens::record
