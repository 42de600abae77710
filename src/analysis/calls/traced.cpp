#include "analysis/calls/traced.hpp"

#include <map>

#include "analysis/calls/function_calls.hpp"
#include "base/file.hpp"
#include "model/code.hpp"

namespace wavelens::analysis {
namespace {

using Place = std::pair<std::string_view, uint64_t>;         // a module's file name, and an address
using Name = std::pair<std::string_view, std::string_view>;  // a module's file name, and a function's

// A call's path is one address. Only that tells apart the functions of one module that share a name.
std::map<Place, model::FrameId> frames_by_place(const model::Run& run) {
  const format::Batch& addresses = run.code->addresses;
  std::map<Place, model::FrameId> frames;
  for (size_t node = 1; node < addresses.nodes.size(); ++node) {
    const format::Location& location = addresses.locations[addresses.nodes[node].location];
    if (addresses.nodes[node].parent != 0 || location.kind != format::LocationKind::kCode) continue;
    frames[{base_name(addresses.modules[location.module].path), location.address}] =
        called_frame(run, run.code->stacks[node]);
  }
  return frames;
}

}  // namespace

std::vector<int64_t> calls_of_traced(const Selection& selection) {
  const model::Run& run = selection.run();
  if (run.traced_functions.empty()) return {};
  std::map<model::FrameId, int64_t> by_frame;
  std::map<Name, int64_t> by_name;
  for (const FunctionCalls& function : function_calls(selection)) {
    model::add_to(by_frame[function.frame], function.calls());
    model::add_to(by_name[{run.module_of(function.frame), run.strings[function.name]}], function.calls());
  }
  const auto name_of = [&](const format::TracedFunction& row) {
    return Name{base_name(run.strings[row.module]), run.strings[row.name]};
  };
  std::map<Name, size_t> bearers;
  for (const format::TracedFunction& row : run.traced_functions) ++bearers[name_of(row)];

  const std::map<Place, model::FrameId> frames = frames_by_place(run);
  std::vector<int64_t> calls;
  for (const format::TracedFunction& row : run.traced_functions) {
    const Name name = name_of(row);
    const auto entry = frames.find({name.first, row.address});
    int64_t count = 0;
    if (row.size != 0 && entry != frames.end()) {
      count = by_frame[entry->second];
    } else if (row.size == 0 || bearers[name] == 1) {
      count = by_name[name];
    }
    calls.push_back(count == 0 && row.skip_reason != 0 ? kNotTraced : count);
  }
  return calls;
}

}  // namespace wavelens::analysis
