#include "cli/compared_runs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.hpp"
#include "cli/reading.hpp"
#include "format/directory.hpp"

namespace wavelens::cli {

std::vector<std::string> runs_in(const std::vector<std::string>& operands) {
  std::vector<std::string> runs;
  for (const std::string& operand : operands) {
    const size_t earlier = runs.size();
    if (!format::is_recording(operand)) {
      for (const std::string& name : list_directory(operand)) {
        const std::string path = fmt::format("{}{}{}", operand, operand.ends_with('/') ? "" : "/", name);
        if (format::is_recording(path)) runs.push_back(path);
      }
    }
    std::sort(runs.begin() + static_cast<ptrdiff_t>(earlier), runs.end());
    if (runs.size() == earlier) runs.push_back(operand);
  }
  return runs;
}

Option baseline_option() {
  return {"baseline", 0,
          "REC",      "An earlier run, or a folder of them, for the\ndifferential flame graph (repeatable)",
          {},         true};
}

server::Baselines baselines_from(const Arguments& arguments) {
  server::Baselines baselines{.options = open_options(arguments)};
  for (const std::string& path : runs_in(arguments.values("baseline")))
    baselines.runs.push_back({path, source_from({path}).recording});
  return baselines;
}

}  // namespace wavelens::cli
