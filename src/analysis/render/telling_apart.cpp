#include "analysis/render/telling_apart.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/render/short_name.hpp"
#include "analysis/render/width.hpp"

namespace wavelens::analysis::render {
namespace {

using Words = std::vector<std::string_view>;

bool is_in_word(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c & 0x80) != 0;
}

size_t end_of_word(std::string_view text, size_t at) {
  while (at < text.size() && is_in_word(text[at])) ++at;
  return at;
}

void add_once(Words& words, std::string_view word) {
  if (!word.empty() && std::find(words.begin(), words.end(), word) == words.end()) words.push_back(word);
}

// The names of functions and classes, without scopes, parameters, numbers and the language's own words.
Words identifiers(std::string_view name) {
  constexpr std::string_view kPlain[] = {"void",     "bool",     "char",   "short",  "int",   "long",
                                         "unsigned", "signed",   "float",  "double", "const", "true",
                                         "false",    "operator", "lambda", "array"};
  Words words;
  size_t depth = 0;
  for (size_t at = 0; at < name.size();) {
    const size_t end = end_of_word(name, at);
    const std::string_view word = name.substr(at, end - at);
    if (name[at] == '(') ++depth;
    if (name[at] == ')' && depth != 0) --depth;
    if (depth == 0 && name[at] > '9' && !name.substr(end).starts_with("::") &&
        std::find(std::begin(kPlain), std::end(kPlain), word) == std::end(kPlain))
      add_once(words, word);
    at = std::max(end, at + 1);
  }
  return words;
}

std::map<std::string_view, size_t> count_holders(const std::vector<Words>& lists) {
  std::map<std::string_view, size_t> counts;
  for (const Words& list : lists) {
    for (const std::string_view word : std::set(list.begin(), list.end())) ++counts[word];
  }
  return counts;
}

// The words at which a name first departs from each of the others. A long one loses its shared start.
Words departures(std::string_view name, const Words& others) {
  constexpr size_t kLongestSharedStart = 12;
  std::set<size_t> places;
  for (const std::string_view other : others) {
    if (other != name)
      places.insert(std::mismatch(name.begin(), name.end(), other.begin(), other.end()).first - name.begin());
  }
  Words words;
  for (const size_t at : places) {
    size_t start = at;
    while (start != 0 && is_in_word(name[start - 1])) --start;
    if (at - start > kLongestSharedStart) {
      const size_t bar = name.substr(0, at).rfind('_');
      if (bar != std::string_view::npos && bar > start) start = bar + 1;
    }
    add_once(words, name.substr(start, end_of_word(name, at) - start));
  }
  return words;
}

// The bare name gives way to the words.
std::string spelled(std::string_view name, std::string_view bare, const Words& words, size_t width) {
  constexpr size_t kShortestBareName = 10;
  const bool is_template = name.substr(name.find(bare) + bare.size()).starts_with('<');
  const std::string ellipsis(kEllipsis);
  std::string rest = is_template ? "<" : "";
  for (const std::string_view word : words) rest.append(ellipsis).append(word);
  if (is_template) rest += ellipsis + ">";
  const size_t room = std::max(width, width_of(rest) + kShortestBareName) - width_of(rest);
  const bool shares_ellipsis = width_of(bare) > room && rest.starts_with(kEllipsis);
  if (!shares_ellipsis) return cut_end(cut_end(bare, room) + rest, width);
  return cut_end(cut_end(std::string(bare) + ellipsis, room + 1) + rest.substr(kEllipsis.size()), width);
}

}  // namespace

std::vector<std::string> names_told_apart(const std::vector<std::string_view>& names, size_t width) {
  constexpr size_t kMostWords = 3;
  std::vector<Words> words;
  words.reserve(names.size());
  for (const std::string_view name : names) words.push_back(identifiers(name));
  const std::map<std::string_view, size_t> holders = count_holders(words);

  Words bare_names;
  std::vector<std::string> texts;
  std::map<std::string, Words> by_text;
  for (size_t i = 0; i < names.size(); ++i) {
    bare_names.push_back(words[i].empty() ? names[i] : words[i][0]);
    std::erase_if(words[i], [&](std::string_view word) {
      return word == bare_names[i] || holders.at(word) == names.size();
    });
    words[i].resize(std::min(words[i].size(), kMostWords));
    by_text[texts.emplace_back(spelled(names[i], bare_names[i], words[i], width))].push_back(names[i]);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const Words& alike = by_text[texts[i]];
    if (alike.size() == 1) continue;
    Words more = departures(names[i], alike);
    for (const std::string_view word : words[i]) add_once(more, word);
    texts[i] = spelled(names[i], bare_names[i], more, width);
  }
  return texts;
}

std::vector<size_t> telling_steps(const std::vector<std::string_view>& paths) {
  std::vector<Words> steps;
  steps.reserve(paths.size());
  for (const std::string_view path : paths) steps.push_back(names_on_path(path));
  const std::map<std::string_view, size_t> holders = count_holders(steps);
  std::vector<size_t> result;
  for (const Words& names : steps) {
    const auto found = std::find_if(names.rbegin(), names.rend(),
                                    [&](std::string_view name) { return holders.at(name) != paths.size(); });
    result.push_back(found == names.rend() ? names.size() - 1
                                           : static_cast<size_t>(names.rend() - found - 1));
  }
  return result;
}

}  // namespace wavelens::analysis::render
