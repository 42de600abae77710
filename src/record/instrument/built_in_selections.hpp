#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/trace/options.hpp"

namespace wavelens::record {

// Several instrumented files may meet in one run, each with a selection of its own. While this lives, the
// recorder's options choose by that of the module which they were last asked about, and FunctionChoice asks
// about a module before its functions. The limits on depth and time stay those of the first file.
class BuiltInSelections {
 public:
  using Parse = std::function<TraceOptions(const std::vector<std::string>& command)>;

  // The options are those of `first_file`, which started the recorder.
  BuiltInSelections(TraceOptions& options, const std::string& first_file, Parse parse);
  BuiltInSelections(const BuiltInSelections&) = delete;
  BuiltInSelections& operator=(const BuiltInSelections&) = delete;
  ~BuiltInSelections() { options_ = first_; }

 private:
  bool turn_to(const std::string& path);
  std::optional<TraceOptions> read_selection(const std::string& path) const;

  TraceOptions& options_;
  const TraceOptions first_;
  Parse parse_;
  std::map<std::string, std::optional<TraceOptions>> by_path_;
  const TraceOptions* present_ = &first_;
};

}  // namespace wavelens::record
