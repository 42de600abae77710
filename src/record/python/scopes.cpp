#include "record/python/scopes.hpp"

#include <utility>

#include "base/text.hpp"

namespace wavelens::record {
namespace {

// Follows brackets and strings from line to line, to tell which lines begin a statement.
class Continuation {
 public:
  bool is_open() const { return depth_ > 0 || !quote_.empty() || is_escaped_; }

  void read(std::string_view line) {
    is_escaped_ = false;
    for (size_t at = 0; at < line.size() && !(quote_.empty() && line[at] == '#');)
      at += step(line.substr(at));
    if (quote_.size() == 1 && !is_escaped_) quote_ = {};
  }

 private:
  // Returns how many characters it took.
  size_t step(std::string_view rest) {
    if (rest[0] == '\\') {
      is_escaped_ = rest.size() == 1 || rest == "\\\r";
      return 2;
    }
    if (!quote_.empty()) return rest.starts_with(quote_) ? std::exchange(quote_, {}).size() : 1;
    if (rest[0] == '"' || rest[0] == '\'') {
      quote_ = rest.substr(0, rest.starts_with(std::string(3, rest[0])) ? 3 : 1);
      return quote_.size();
    }
    if (std::string_view("([{").find(rest[0]) != std::string_view::npos) ++depth_;
    if (std::string_view(")]}").find(rest[0]) != std::string_view::npos) --depth_;
    return 1;
  }

  int depth_ = 0;
  std::string_view quote_;
  bool is_escaped_ = false;
};

bool take_word(std::string_view& text, std::string_view word) {
  const size_t next = text.find_first_not_of(" \t", word.size());
  if (!text.starts_with(word) || next == word.size() || next == std::string_view::npos) return false;
  text.remove_prefix(next);
  return true;
}

}  // namespace

PythonScopes::PythonScopes(std::string_view source) {
  Continuation continuation;
  std::vector<size_t> open;
  uint32_t number = 0;
  for (const std::string_view line : split(source, '\n')) {
    ++number;
    const size_t indentation = line.find_first_not_of(" \t\r\f");
    const bool is_statement =
        !continuation.is_open() && indentation != std::string_view::npos && line[indentation] != '#';
    continuation.read(line);
    if (!is_statement) continue;
    for (; !open.empty() && scopes_[open.back()].indentation >= indentation; open.pop_back())
      scopes_[open.back()].last_line = number - 1;

    std::string_view rest = line.substr(indentation);
    take_word(rest, "async");
    const bool is_class = take_word(rest, "class");
    if (!is_class && !take_word(rest, "def")) continue;
    open.push_back(scopes_.size());
    scopes_.push_back(
        {number, UINT32_MAX, indentation, std::string(rest.substr(0, rest.find_first_of(" (:"))), is_class});
  }
}

std::string PythonScopes::qualified_name(std::string_view name, uint32_t first_line) const {
  std::string qualified;
  for (const Scope& scope : scopes_) {
    if (name == "<module>" || scope.first_line > first_line) break;
    const bool is_itself = scope.first_line == first_line && scope.name == name;
    if (first_line <= scope.last_line && !is_itself)
      qualified += scope.name + (scope.is_class ? "." : ".<locals>.");
  }
  return qualified.append(name);
}

}  // namespace wavelens::record
