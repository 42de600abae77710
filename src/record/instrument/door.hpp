#pragma once

#include <optional>

#include "record/listener.hpp"

namespace wavelens::record {

// Where a process that started its own recorder says that it is about to exit, and waits.
class Door {
 public:
  // Throws Error.
  Door(const Listener& listener, uint32_t pid);

  // Readable when there is something for exit_code() to find.
  int fd() const { return exit_code_ ? -1 : caller_ ? caller_.get() : socket_.get(); }
  // Empty until the process has come. It never blocks.
  std::optional<int> exit_code();
  // Lets it go. No other is heard after that.
  void open();

 private:
  uint64_t token_;
  uint32_t pid_;
  Fd socket_;
  Fd caller_;
  std::optional<int> exit_code_;
};

}  // namespace wavelens::record
