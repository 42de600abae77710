#pragma once

#include <string>

#include "record/options.hpp"

namespace wavelens::record {

// The name of a job's recording. Where it has the time in it, which differs from rank to rank, the first rank
// leaves a note of its own choice beside the recording.
class SharedName {
 public:
  // Throws Error.
  SharedName(const RecordOptions& options, const std::string& program, const std::string& launch);

  const std::string& name() const { return name_; }

  // For when every rank has come.
  void remove_note() const;
  // Undoes that, for ranks that make a second recording in one launch.
  void restore_note() const;

 private:
  void agree(const std::string& directory, const std::string& key, const std::string& proposal);

  std::string name_;
  std::string note_path_;  // empty if there is none
  std::string note_;
};

}  // namespace wavelens::record
