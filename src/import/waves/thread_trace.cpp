// AMD's thread traces, and the PC samples that come in the same kind of folder.

#include <map>

#include "import/amd/words.hpp"
#include "import/readers.hpp"
#include "import/waves/ui_folder.hpp"

namespace wavelens::importers {
namespace {

bool recognises(const Input& input) {
  return waves::is_ui_file(input);
}

void read(std::span<const Input> inputs, Trace& trace) {
  // A trace has no time of day, so it begins where other files of the run do.
  const int64_t start = trace.earliest_time().value_or(0);
  int64_t wave_count = 0;
  std::map<std::string, std::vector<const Input*>> folders;
  for (const Input& input : inputs)
    folders[std::string(directory_name(amd::full_path(input.path)))].push_back(&input);
  for (const auto& [folder, files] : folders) {
    waves::Dispatch dispatch(trace, base_name(folder), wave_count);
    waves::read_ui_folder(files, trace, dispatch);
    trace.set_time_shift(dispatch.process(), start - dispatch.first_cycle().value_or(0));
  }
  if (wave_count != 0)
    trace.set_note("cycles", "a thread trace counts shader cycles, and each is shown as 1 ns");
}

}  // namespace

const Reader kThreadTrace{"thread_trace", "AMD thread trace or ui_output", recognises, read, true};

}  // namespace wavelens::importers
