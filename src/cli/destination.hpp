// Where an export goes. It is written under another name beside that, so a failure leaves what was there.
#pragma once

#include <cstdint>
#include <string>

namespace wavelens::cli {

// A new file or directory, which is removed unless it is published. A file is removed at a fatal signal too,
// so only one of those may exist at a time.
class Draft {
 public:
  enum class Kind { kFile, kDirectory };

  // A symbolic link stays, and what it points to is replaced. Throws Error.
  Draft(const std::string& target, Kind kind);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::string& path() const { return path_; }
  // Takes the target's place, with its permissions. A directory that was there is deleted. Throws Error.
  void publish();
  // The same for a file that has these permissions, whatever the target had.
  void publish_as(uint32_t mode);

 private:
  std::string target_;
  std::string path_;
  Kind kind_;
};

// Whether it is something that cannot be replaced, but only written to: a device, a pipe, or an open file by
// a name such as /dev/stdout.
bool is_stream(const std::string& path);

}  // namespace wavelens::cli
