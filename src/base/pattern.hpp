#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens {

// A regular expression as grep -E takes it.
class Pattern {
 public:
  // Throws UsageError. `option` is for the message.
  Pattern(std::string text, std::string_view option);

  bool is_in(const std::string& name) const;
  const std::string& text() const { return text_; }

 private:
  struct Compiled;

  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

// With nothing included, all that is not excluded is admitted.
struct NameFilter {
  std::vector<Pattern> included;
  std::vector<Pattern> excluded;

  bool is_empty() const { return included.empty() && excluded.empty(); }
  bool includes(const std::string& name) const;
  bool excludes(const std::string& name) const;
  bool admits(const std::string& name) const { return includes(name) && !excludes(name); }
};

}  // namespace wavelens
