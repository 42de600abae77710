#include "cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace wavelens::cli {
namespace {

constexpr size_t kBufferBytes = 65536;

Error write_error(const std::string& name, int error_number) {
  const Error error = system_error("cannot write to " + name, error_number);
  if (error_number != ENOSPC && error_number != EDQUOT) return {error.what(), error.remedy()};
  return {error.what(), "The output is incomplete. Free some space, or write to another disk."};
}

}  // namespace

Output::Output(const std::string& path, const std::string& name) {
  if (path == "-") return;
  name_ = name;
  file_ = Fd(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file_) throw system_error("cannot create " + name, errno);
}

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kBufferBytes) flush();
}

void Output::finish() {
  flush();
  // Network file systems report a full disk only when a descriptor is closed.
  if (file_ && close(dup(file_.get())) != 0 && errno != EBADF) throw write_error(name_, errno);
}

void Output::flush() {
  const int error = write_all(file_ ? file_.get() : STDOUT_FILENO, buffer_);
  buffer_.clear();
  if (error == EPIPE) throw OutputClosed();
  if (error != 0) throw write_error(name_, error);
}

void print(std::string_view text) {
  Output output;
  output.write(text);
  output.finish();
}

}  // namespace wavelens::cli
