#pragma once

#include <sys/stat.h>

#include "base/raw_syscall.hpp"

namespace wavelens::runtime {

// A descriptor that we hold for a few microseconds. Another thread may close it and open something of its own
// under the same number meanwhile, so it is closed only if it still is the file that we opened.
class TransientFd {
 public:
  explicit TransientFd(long fd) : fd_(fd), identity_(identify()) {}
  TransientFd(const TransientFd&) = delete;
  TransientFd& operator=(const TransientFd&) = delete;
  ~TransientFd() {
    if (is_ours()) raw_syscall(SYS_close, fd_);
  }

  long get() const { return fd_; }
  bool is_ours() const { return fd_ >= 0 && identify() == identity_; }

 private:
  struct Identity {
    dev_t device;
    ino_t inode;
    bool operator==(const Identity&) const = default;
  };

  Identity identify() const {
    struct stat status {};
    if (fd_ >= 0) raw_syscall(SYS_fstat, fd_, &status);
    return {status.st_dev, status.st_ino};
  }

  long fd_;
  Identity identity_;
};

}  // namespace wavelens::runtime
