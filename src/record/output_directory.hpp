#pragma once

#include <string>
#include <vector>

#include "base/file.hpp"

namespace wavelens::record {

// The directory of a new recording, kept from other recorders on this machine for as long as the object
// lives. Unless keep() is called, all is put back as it was: a command that does not start replaces nothing.
class OutputDirectory {
 public:
  // With no path given, it is named after the program and the time. Throws Error if that would overwrite
  // anything, unless it is a finished recording and `may_replace`.
  OutputDirectory(std::string path, const std::string& program, bool may_replace);
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;
  ~OutputDirectory();

  const std::string& path() const { return path_; }
  void keep();

 private:
  void create_named();
  void lock();
  void set_old_recording_aside();
  void put_old_recording_back();

  std::string path_;
  Fd lock_;
  bool was_created_ = true;
  bool is_kept_ = false;
  std::vector<std::string> old_files_;
};

// Those that --gpu-thread-trace left in it.
std::vector<std::string> thread_trace_files(const std::string& recording);

}  // namespace wavelens::record
