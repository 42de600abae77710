#pragma once

#include <set>
#include <string>
#include <vector>

#include "format/vocabulary.hpp"
#include "record/trace/options.hpp"

namespace wavelens::record {

// Applies the options to functions, and keeps what is needed to say why a pattern chose none.
class FunctionChoice {
 public:
  explicit FunctionChoice(const TraceOptions& options)
      : options_(options), outcomes_(options.functions.included.size()) {}

  // What chooses among a module's functions. Null if it is left out.
  const TraceOptions* selection_for(const std::string& path) const;
  bool is_built_in(const TraceOptions* selection) const {
    return selection != nullptr && selection != &options_;
  }
  // A pattern is tried on the name in full, and without its parameters.
  bool admits(const TraceOptions& selection, const std::string& name, const std::string& file, uint64_t size);

  // For handing over what a copy in another process has learnt.
  std::string save() const;
  void absorb(std::string_view saved);

  // One for each pattern that has chosen nothing.
  std::vector<format::Loss> complaints() const;

 private:
  struct Outcome {
    bool has_matched = false;
    bool has_chosen = false;
    std::set<std::pair<size_t, std::string>> near_names;  // the nearest few, by their distance

    void add_near_name(size_t distance, const std::string& name);
  };

  static void consider_as_near(const Pattern& pattern, const std::string& bare_name, Outcome& outcome);

  const TraceOptions& options_;
  std::vector<Outcome> outcomes_;  // by pattern
};

}  // namespace wavelens::record
