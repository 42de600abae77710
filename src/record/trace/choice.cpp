#include "record/trace/choice.hpp"

#include <fmt/core.h>

#include "base/edit_distance.hpp"
#include "binary/patch/function_list.hpp"
#include "format/columns.hpp"

namespace wavelens::record {
namespace {

using namespace format::columns;

std::string without_operators(std::string text) {
  std::erase_if(
      text, [](char letter) { return std::string_view("^$\\*+?()[]").find(letter) != std::string::npos; });
  while (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

// An instrumented file's selection is for itself alone, unless it names modules.
const TraceOptions* FunctionChoice::selection_for(const std::string& path) const {
  const TraceOptions* selection = options_.built_into ? options_.built_into(path) : nullptr;
  if (selection == nullptr && (!options_.built_into || !options_.modules.included.empty()))
    selection = &options_;
  return selection != nullptr && selection->modules.admits(path) ? selection : nullptr;
}

bool FunctionChoice::admits(const TraceOptions& selection, const std::string& name, const std::string& file,
                            uint64_t size) {
  const std::string bare = binary::bare_name(name);
  const auto matches = [&](const Pattern& pattern) {
    return pattern.is_in(name) || (bare != name && pattern.is_in(bare));
  };
  const auto passes_the_rest = [&] {
    return size >= selection.least_bytes && selection.files.admits(file) &&
           std::ranges::none_of(selection.functions.excluded, matches);
  };
  if (is_built_in(&selection)) {
    const bool is_chosen = std::ranges::any_of(selection.functions.included, matches) && passes_the_rest();
    for (Outcome& outcome : outcomes_)
      outcome.has_chosen |= is_chosen;  // each was checked as it was built in
    return is_chosen;
  }
  bool is_admitted = false;
  for (size_t i = 0; i < outcomes_.size(); ++i) {
    const Pattern& pattern = options_.functions.included[i];
    Outcome& outcome = outcomes_[i];
    if (matches(pattern)) {
      outcome.has_matched = true;
      if (passes_the_rest()) is_admitted = outcome.has_chosen = true;
    } else if (!outcome.has_matched) {
      consider_as_near(pattern, bare, outcome);
    }
  }
  return is_admitted;
}

void FunctionChoice::consider_as_near(const Pattern& pattern, const std::string& bare_name,
                                      Outcome& outcome) {
  if (const auto distance = distance_if_near(without_operators(pattern.text()), bare_name))
    outcome.add_near_name(*distance, bare_name);
}

void FunctionChoice::Outcome::add_near_name(size_t distance, const std::string& name) {
  constexpr size_t kMostNearNames = 4;
  near_names.emplace(distance, name);
  if (near_names.size() > kMostNearNames) near_names.erase(std::prev(near_names.end()));
}

std::string FunctionChoice::save() const {
  std::string bytes;
  for (const Outcome& outcome : outcomes_) {
    put_varint(bytes, outcome.has_matched ? 1 : 0);
    put_varint(bytes, outcome.has_chosen ? 1 : 0);
    put_varint(bytes, outcome.near_names.size());
    for (const auto& [distance, name] : outcome.near_names) {
      put_varint(bytes, distance);
      put_bytes(bytes, name);
    }
  }
  return bytes;
}

void FunctionChoice::absorb(std::string_view saved) {
  for (Outcome& outcome : outcomes_) {
    outcome.has_matched |= take_varint(saved) != 0;
    outcome.has_chosen |= take_varint(saved) != 0;
    for (uint64_t left = take_varint(saved); left != 0; --left) {
      const uint64_t distance = take_varint(saved);
      outcome.add_near_name(distance, std::string(take_bytes(saved)));
    }
  }
}

std::vector<format::Loss> FunctionChoice::complaints() const {
  std::vector<format::Loss> losses;
  for (size_t i = 0; i < outcomes_.size(); ++i) {
    const Outcome& outcome = outcomes_[i];
    const std::string option = fmt::format("--trace '{}'", options_.functions.included[i].text());
    if (outcome.has_chosen) continue;
    if (outcome.has_matched) {
      losses.push_back({"trace", option + " matches only functions that the other --trace options leave out",
                        !options_.files.is_empty()
                            ? "Loosen those. A function's file is known only if it was built with -g."
                            : "Loosen those.",
                        1});
      continue;
    }
    std::string near;
    for (const auto& [distance, name] : outcome.near_names)
      near += (near.empty() ? "Near names: " : ", ") + name;
    losses.push_back(
        {"trace",
         option + " matches no function" + (options_.modules.is_empty() ? "" : " in the chosen modules"),
         near + (near.empty() ? "" : ". ") +
             "One that was always inlined is not there, and a stripped one goes by its address. To list them "
             "all: wavelens record --trace . --trace-dry-run -- PROGRAM",
         1});
  }
  return losses;
}

}  // namespace wavelens::record
