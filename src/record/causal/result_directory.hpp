#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "record/causal/schedule.hpp"
#include "record/options.hpp"
#include "record/output_directory.hpp"

namespace wavelens::record {

// The recording that the runs of `wavelens causal` go into: a new one, or the result of an earlier command
// on the same binaries. Each run has streams of its own in it.
class ResultDirectory {
 public:
  // `program` is the command's file. Throws Error if the recording cannot be made, or added to.
  ResultDirectory(const RecordOptions& options, const std::string& program, std::string scope);

  const std::string& path() const { return path_; }
  uint32_t earlier_runs() const { return earlier_runs_; }
  const Tries& earlier_tries() const { return earlier_tries_; }

  // Once the command has started.
  void keep();
  static std::string stream_tag(uint32_t run);
  void remove_run(uint32_t run) const;

  // A binary that is no longer the one that was measured.
  std::optional<std::string> changed_file() const;
  // Notes the binaries that have places. Gives the objection if they are not those of the earlier runs.
  std::optional<Error> admit(const PlaceBook& places);
  std::vector<format::Fact> facts() const;

 private:
  using Facts = std::map<std::string, std::string, std::less<>>;
  using Binaries = std::map<std::string, std::string>;  // ids by path

  Facts read_earlier_runs();
  void add_to_earlier_runs(const Facts& facts);
  std::optional<Error> compare(const Binaries& met, const std::string& hottest) const;
  Error refusal(const std::string& difference) const;

  std::string path_;
  std::optional<OutputDirectory> new_directory_;
  bool is_kept_ = false;
  Fd lock_;
  std::string program_;
  std::string program_id_;
  std::string scope_;
  Binaries binaries_;
  bool has_admitted_ = false;
  uint32_t earlier_runs_ = 0;
  Tries earlier_tries_;
};

}  // namespace wavelens::record
