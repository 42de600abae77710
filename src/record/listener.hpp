#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "format/session.hpp"

namespace wavelens::record {

// A process's message: mostly that it has a new segment.
struct Arrival {
  uint32_t pid = 0;  // in the recorder's PID namespace
  ring::Hello hello{};
  std::string variables;
  std::string command;
  Fd memory;
  Fd executable;  // only in the first message after an exec
  Fd connection;  // of a question, whose head and tail are in `variables` and `command`
};

// The sockets at which processes announce themselves. A message without the token is ignored.
class Listener {
 public:
  Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  uint64_t token() const { return token_; }
  const std::string& path() const { return path_; }

  void add_waits(std::vector<pollfd>& waits) const;
  // The next message that is ready, in the order in which the senders connected.
  std::optional<Arrival> next();

  // For a process that leaves the listening to its child: the socket's file is then not removed.
  void disown() { is_owner_ = false; }

 private:
  struct Connection {
    Fd socket;
    int64_t deadline_ns;
  };

  enum class Received { kNotYet, kDone };
  Received receive(Connection& connection, std::optional<Arrival>& arrival) const;
  bool accept_one();

  uint64_t token_;
  std::string path_;
  bool is_owner_ = true;
  std::vector<Fd> sockets_;
  std::vector<Connection> connections_;
};

}  // namespace wavelens::record
