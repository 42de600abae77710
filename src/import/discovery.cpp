#include "import/discovery.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/text.hpp"
#include "format/directory.hpp"

namespace wavelens::importers {
namespace {

using ByReader = std::vector<std::vector<Input>>;

std::string known_formats() {
  std::string titles;
  for (const Reader* reader : all_readers()) titles.append(titles.empty() ? "" : "; ").append(reader->title);
  return fmt::format(
      "Name a directory that 'wavelens record -- COMMAND' made, or files in one of these formats, gzipped or "
      "not: {}.",
      titles);
}

[[noreturn]] void refuse(const std::string& path, std::string_view what_else) {
  const std::string parent(directory_name(path));
  const std::string cause = shell_quoted(path) + " is not a recording";
  if (format::is_recording(parent))
    throw Error(cause, "Name the directory that holds it: " + shell_quoted(parent));
  throw Error(fmt::format("{}, and {}", cause, what_else), known_formats());
}

std::vector<Group> groups_of(ByReader& inputs) {
  std::vector<Group> groups;
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::sort(inputs[i].begin(), inputs[i].end(),
              [](const Input& a, const Input& b) { return a.path < b.path; });
    if (!inputs[i].empty()) groups.push_back({all_readers()[i], std::move(inputs[i])});
  }
  return groups;
}

std::string_view extension_of(std::string_view path) {
  std::string_view name = base_name(path);
  if (name.ends_with(".gz")) name.remove_suffix(3);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

// As a job that was killed leaves it.
bool is_stump(const Input& input) {
  constexpr size_t kShortestHeader = 100;
  return input.head.size() < kShortestHeader || input.head.find_first_not_of('\0') == std::string::npos;
}

class Finder {
 public:
  void add_operand(const std::string& path) {
    if (access(path.c_str(), is_directory(path) ? R_OK | X_OK : F_OK) != 0)
      throw system_error("cannot open " + shell_quoted(path), errno);
    if (format::is_recording(path)) {
      throw UsageError(shell_quoted(path) + " is a recording, which cannot be opened together with others",
                       "Name it alone.");
    }
    if (!is_new(path)) return;
    if (is_directory(path)) {
      const size_t repeats = repeats_;
      if (add_folder(path, 0) == 0 && repeats_ == repeats) refuse(path, "holds no file in a known format");
      return;
    }
    Input input(path, true);
    const bool is_empty = input.head.empty();
    if (!sort_in(std::move(input), chosen_)) refuse(path, is_empty ? "is empty" : "is in no known format");
  }

  Found finish() { return {groups_of(chosen_), groups_of(skipped_), stumps_}; }

 private:
  // A file counts once, by however many names it is reached.
  bool is_new(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return false;
    if (seen_.size() >= kMostFilesLookedAt) {
      throw Error(fmt::format("there are more than {} files to look at", kMostFilesLookedAt),
                  "Name the profile's own files or folder.");
    }
    const bool is_first = seen_.emplace(status.st_dev, status.st_ino).second;
    repeats_ += static_cast<size_t>(!is_first);
    return is_first;
  }

  static bool sort_in(Input input, ByReader& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!all_readers()[i]->recognises(input)) continue;
      std::string().swap(input.head);
      inputs[i].push_back(std::move(input));
      return true;
    }
    return false;
  }

  // Returns how many files it chose. One that cannot be opened is an error: it may be a rank.
  size_t add_folder(const std::string& folder,
                    size_t depth) {  // NOLINT(misc-no-recursion): the depth is bounded
    ByReader here(chosen_.size());
    std::vector<std::string> stumps;
    size_t count = 0;
    for (const std::string& name : list_directory(folder)) {
      const std::string path = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
      if (name.starts_with('.') || !is_new(path)) continue;
      if (is_directory(path)) {
        if (depth < kMostFolderDepth && !format::is_recording(path)) count += add_folder(path, depth + 1);
      } else if (open_regular_file(path) || errno == EACCES) {
        Input input(path, false);
        const bool is_short = is_stump(input);
        if (!sort_in(std::move(input), here) && is_short) stumps.push_back(path);
      }
    }
    return count + choose(here, stumps);
  }

  // Among the files of one folder.
  size_t choose(ByReader& here, const std::vector<std::string>& stumps) {
    std::set<std::string, std::less<>> paths;
    std::set<std::string, std::less<>> extensions;
    bool has_trace = false;
    for (size_t i = 0; i < here.size(); ++i) {
      const bool is_trace = !here[i].empty() && !all_readers()[i]->is_supplement;
      for (Input& input : here[i]) {
        const bool is_packed_copy =
            input.path.ends_with(".gz") && paths.contains(input.path.substr(0, input.path.size() - 3));
        paths.insert(input.path);
        if (is_trace) extensions.emplace(extension_of(input.path));
        (is_packed_copy || (is_trace && has_trace) ? skipped_ : chosen_)[i].push_back(std::move(input));
      }
      has_trace |= is_trace;
    }
    std::copy_if(stumps.begin(), stumps.end(), std::back_inserter(stumps_),
                 [&](const std::string& path) { return extensions.contains(extension_of(path)); });
    return paths.size();
  }

  ByReader chosen_{all_readers().size()};
  ByReader skipped_{all_readers().size()};
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::vector<std::string> stumps_;
  size_t repeats_ = 0;
};

}  // namespace

Found find_inputs(const std::vector<std::string>& paths) {
  Finder finder;
  for (const std::string& path : paths) finder.add_operand(path);
  Found found = finder.finish();
  if (found.groups.empty()) refuse(paths.at(0), "holds no file in a known format");
  return found;
}

std::string describe(const std::vector<Group>& groups) {
  std::string text;
  for (const auto& [reader, inputs] : groups) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : "; ",
                        inputs.size() == 1 ? std::string(inputs[0].name()) : counted(inputs.size(), "file"),
                        reader->title);
  }
  return text;
}

}  // namespace wavelens::importers
