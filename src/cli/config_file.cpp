#include "cli/config_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/hints.hpp"

namespace wavelens::cli {
namespace {

constexpr std::string_view kBlanks = " \t\r";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // comes with text copied from a web page
constexpr size_t kLongestFile = size_t{1} << 20;
constexpr const char* kSyntax = "Write one 'name = value' on each line, and begin a comment with #.";

bool is_comment_or_nothing(std::string_view text) {
  text = trimmed(text);
  return text.empty() || text[0] == '#' || text[0] == ';';
}

// A # or ; within a word is part of it.
std::string_view without_comment(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (kBlanks.find(text[i]) != std::string_view::npos && is_comment_or_nothing(text.substr(i)))
      return trimmed(text.substr(0, i));
  }
  return trimmed(text);
}

// A pipe will do, as in --config <(...).
std::string content_of(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char block[4096];
  ssize_t size = file ? 0 : -1;
  while (file && text.size() <= kLongestFile && (size = read(file.get(), block, sizeof block)) > 0)
    text.append(block, size);
  if (size < 0) {
    throw UsageError(
        fmt::format("cannot read the config file {}: {}", shell_quoted(path), std::strerror(errno)),
        "Check the path, or go without one with --no-config.");
  }
  if (text.size() > kLongestFile || text.find('\0') != std::string::npos)
    throw UsageError(shell_quoted(path) + " is not a config file in plain text", "Save it as UTF-8.");
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  for (size_t at = 0; (at = text.find(kNoBreakSpace, at)) != std::string::npos;)
    text.replace(at, kNoBreakSpace.size(), " ");
  return text;
}

std::string value_from(std::string_view text, const std::string& place) {
  const std::string_view word = trimmed(text);
  if (!word.starts_with('"') && !word.starts_with('\'')) {
    const std::string value(without_comment(text));
    const char* home = std::getenv("HOME");
    return value.starts_with("~/") && home != nullptr ? home + value.substr(1) : value;
  }
  const size_t end = word.find(word[0], 1);
  if (end == std::string_view::npos || !is_comment_or_nothing(word.substr(end + 1))) {
    throw UsageError(fmt::format("{}: the quotes do not enclose the value {}", place, word),
                     "Put one pair of quotes round the whole value, or none.");
  }
  return std::string(word.substr(1, end - 1));
}

ConfigLine parse(std::string_view text, const std::string& section, const std::string& place) {
  const std::string_view bare = without_comment(text);
  if (bare.starts_with('[') && bare.ends_with(']'))
    return {plain_name(trimmed(bare.substr(1, bare.size() - 2))), "", std::nullopt, place};
  const size_t equals = bare.find('=');
  std::string_view name = trimmed(bare.substr(0, equals));
  if (name.starts_with("--")) name.remove_prefix(2);
  if (name.empty() || name.find_first_of(" \t:[") != std::string_view::npos)
    throw UsageError(fmt::format("{}: '{}' is not a setting", place, bare), kSyntax);
  ConfigLine line{section, plain_name(name), std::nullopt, place};
  if (equals != std::string_view::npos) line.value = value_from(text.substr(equals + 1), place);
  return line;
}

}  // namespace

std::vector<ConfigLine> read_config_file(const std::string& path) {
  const std::string content = content_of(path);
  std::vector<ConfigLine> lines;
  size_t number = 0;
  for (const std::string_view text : split(content, '\n')) {
    ++number;
    if (is_comment_or_nothing(text)) continue;
    lines.push_back(parse(trimmed(text), lines.empty() ? "" : lines.back().section,
                          fmt::format("{}, line {}", path, number)));
  }
  return lines;
}

std::string default_config_file() {
  const char* chosen = std::getenv("XDG_CONFIG_HOME");
  const char* home = std::getenv("HOME");
  const bool is_chosen = chosen != nullptr && chosen[0] == '/';  // the standard has any other ignored
  if (!is_chosen && home == nullptr) return "";
  const std::string path =
      (is_chosen ? std::string(chosen) : fmt::format("{}/.config", home)) + "/wavelens/config";
  return access(path.c_str(), F_OK) == 0 ? path : "";
}

}  // namespace wavelens::cli
