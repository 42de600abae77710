#include "model/sources.hpp"

#include "base/file.hpp"
#include "format/waves.hpp"
#include "model/code.hpp"

namespace wavelens::model {
namespace {

// A recording may be a stranger's, so a name in it must not lead out of the directories that the user gave.
bool stays_below(std::string_view rest) {
  return std::string("/").append(rest).append("/").find("/../") == std::string::npos;
}

std::vector<std::string> candidates(std::string_view file, const SourceSearch& search) {
  std::vector<std::string> paths;
  for (const auto& [old_prefix, new_prefix] : search.prefixes) {
    const std::string_view rest = file.substr(std::min(old_prefix.size(), file.size()));
    const bool ends_at_slash = old_prefix.ends_with('/') || rest.empty() || rest.starts_with('/');
    if (!file.starts_with(old_prefix) || !ends_at_slash || !stays_below(rest)) continue;
    paths.push_back(rest.empty() ? new_prefix : new_prefix + "/" + std::string(rest));
  }
  for (size_t start = 0; start < file.size(); start = std::min(file.find('/', start), file.size()) + 1) {
    if (!stays_below(file.substr(start))) continue;
    for (const std::string& directory : search.directories)
      paths.push_back(directory + "/" + std::string(file.substr(start)));
  }
  if (search.reads_original_paths) paths.emplace_back(file);
  return paths;
}

std::string text_on_disk(std::string_view file, const SourceSearch& search) {
  constexpr uint64_t kMostBytes = 16 << 20;
  for (const std::string& path : candidates(file, search)) {
    const Fd found = open_regular_file(path);
    const uint64_t size = found ? file_size(found.get()) : 0;
    if (size == 0 || size > kMostBytes) continue;
    if (std::string text = read_at(found.get(), 0, size); text.find('\0') == std::string::npos) return text;
  }
  return {};
}

// The files that came with another tool's trace.
void adopt_imported_sources(Run& run) {
  auto fact = run.facts.lower_bound(format::waves::kSourceFactPrefix);
  for (; fact != run.facts.end() && fact->first.starts_with(format::waves::kSourceFactPrefix);
       fact = run.facts.erase(fact)) {
    if (const auto file =
            run.strings.find(std::string_view(fact->first).substr(format::waves::kSourceFactPrefix.size())))
      run.sources.try_emplace(*file, std::move(fact->second));
  }
}

}  // namespace

void add_sources(Run& run, const SourceSearch& search) {
  adopt_imported_sources(run);
  std::set<StringId> files;
  for (const Frame& frame : run.paths.frames) files.insert(frame.file);
  for (const format::Instruction& row : run.instructions) files.insert(row.file);
  files.erase(0);
  for (const StringId file : files) {
    for (const auto& [module, index] : run.code->names) {
      if (const format::SourceFile* source = index.source(run.strings[file]))
        run.sources.try_emplace(file, source->text);
    }
    if (run.sources.contains(file)) continue;
    if (std::string text = text_on_disk(run.strings[file], search); !text.empty())
      run.sources.emplace(file, std::move(text));
  }
}

}  // namespace wavelens::model
