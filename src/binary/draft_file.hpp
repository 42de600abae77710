#pragma once

#include <string>

#include "base/file.hpp"

namespace wavelens::binary {

// A new file that only its owner can read, and that goes away unless it is published.
class DraftFile {
 public:
  // Both throw Error.
  static DraftFile in_memory();
  // In that directory if it is one that takes files, or else among the temporary ones.
  static DraftFile on_disk(const std::string& directory);

  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  int fd() const { return file_.get(); }
  bool is_in(const std::string& directory) const { return !directory.empty() && directory == directory_; }

  // Gives it that name in its directory, once all of it is on the disk. If that fails it stays a draft.
  void publish(const std::string& name);
  // The same at once, for a file that is checked before each use. Returns 0 or the errno.
  [[nodiscard]] int publish_unsynced(const std::string& name);

 private:
  DraftFile(Fd file, std::string directory, std::string path)
      : file_(std::move(file)), directory_(std::move(directory)), path_(std::move(path)) {}

  Fd file_;
  std::string directory_;
  std::string path_;  // only where the file system has no files without names
};

}  // namespace wavelens::binary
