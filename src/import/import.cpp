#include "import/import.hpp"

#include <fmt/core.h>

#include "import/discovery.hpp"
#include "import/import_cache.hpp"

namespace wavelens::importers {
namespace {

void convert(const Found& found, const std::vector<format::Fact>& facts, const std::string& recording) {
  Trace trace(recording);
  for (const auto& [reader, inputs] : found.groups) reader->read(inputs, trace);
  if (trace.event_count() == 0 && !trace.losses().empty())
    throw Error(trace.losses()[0].reason, trace.losses()[0].remedy);
  if (trace.event_count() == 0) {
    throw Error(
        fmt::format("there are no events in {}", describe(found.groups)),
        "Check that the profiler was on while the program worked, and name all the files that it wrote.");
  }
  for (const auto& [key, value] : facts) trace.set_fact(key, value);
  trace.write(recording);
}

}  // namespace

Imported import_files(const std::vector<std::string>& paths) {
  const Found found = find_inputs(paths);
  Imported imported;
  for (const Group& group : found.groups) {
    for (const Input& input : group.inputs) imported.files.push_back(input.path);
  }
  const std::string_view first = std::string_view(paths[0]).substr(0, paths[0].find_last_not_of('/') + 1);
  std::vector<format::Fact> facts = {
      {std::string(format::fact::kImportedFrom), describe(found.groups)},
      {std::string(format::fact::kImportedName),
       fmt::format("{}{}", base_name(first), paths.size() > 1 ? " and others" : "")}};
  if (!found.skipped.empty()) {
    facts.push_back(
        {std::string(format::fact::kImportSkipped),
         describe(found.skipped) + ", as likely to be the same run again. Name a file to read it."});
  }
  std::string words;
  for (const format::Fact& fact : facts) words += fact.value;
  imported.recording = cached_import(imported.files, words,
                                     [&](const std::string& directory) { convert(found, facts, directory); });
  return imported;
}

}  // namespace wavelens::importers
