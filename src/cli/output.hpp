#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace wavelens::cli {

// The reader of a pipe has gone, as `head` does when it has seen enough. The command ends without a word.
struct OutputClosed : std::exception {};

// Where a command's result goes. Writing throws Error if it fails, or OutputClosed.
class Output {
 public:
  Output() = default;  // stdout
  // Creates or empties the file; "-" is stdout. Messages call it `name`.
  Output(const std::string& path, const std::string& name);

  void write(std::string_view text);
  // Must be called at the end: a destructor could not report a full disk.
  void finish();

 private:
  void flush();

  std::string name_ = "standard output";
  Fd file_;
  std::string buffer_;
};

// Writes all of the text to stdout.
void print(std::string_view text);

}  // namespace wavelens::cli
