#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavelens {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Empty, with errno set, unless `path` is a readable regular file. Never blocks on a FIFO or a device.
Fd open_regular_file(const std::string& path);

// Reads to the end, so it suits /proc too. Empty, with errno set, if the file cannot be read.
std::optional<std::string> read_file(const std::string& path);

// Up to `size` bytes from `offset`; fewer at the end of the file or on a read error.
std::string read_at(int fd, uint64_t offset, size_t size);

uint64_t file_size(int fd);

// Returns 0 or the errno.
[[nodiscard]] int write_all(int fd, std::string_view bytes);

// Points every descriptor that this process was started with at /dev/null, so that a process that lives on
// does not keep the reader of a pipe waiting. Those are the ones not marked close-on-exec.
void let_go_of_inherited_files();

// Empty if it is not a symbolic link.
std::string read_link(const std::string& path);

bool is_directory(const std::string& path);

// Like `mkdir -p`. Returns 0 or the errno.
[[nodiscard]] int make_directories(const std::string& path);

// The names in a directory, sorted. Empty if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);

std::string_view base_name(std::string_view path);
std::string_view directory_name(std::string_view path);

}  // namespace wavelens
