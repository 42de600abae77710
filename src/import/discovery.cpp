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

  Found finish() { return {groups_of(chosen_), groups_of(skipped_)}; }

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
    size_t count = 0;
    for (const std::string& name : list_directory(folder)) {
      const std::string path = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
      if (name.starts_with('.') || !is_new(path)) continue;
      if (is_directory(path)) {
        if (depth < kMostFolderDepth && !format::is_recording(path)) count += add_folder(path, depth + 1);
      } else if (open_regular_file(path) || errno == EACCES) {
        sort_in(Input(path, false), here);
      }
    }
    bool has_trace = false;
    for (size_t i = 0; i < here.size(); ++i) {
      const bool is_trace = !here[i].empty() && !all_readers()[i]->is_supplement;
      std::vector<Input>& to = is_trace && has_trace ? skipped_[i] : chosen_[i];
      has_trace |= is_trace;
      count += here[i].size();
      std::move(here[i].begin(), here[i].end(), std::back_inserter(to));
    }
    return count;
  }

  ByReader chosen_{all_readers().size()};
  ByReader skipped_{all_readers().size()};
  std::set<std::pair<dev_t, ino_t>> seen_;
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
