#include "analysis/diff/matching.hpp"

#include <algorithm>
#include <optional>

#include "binary/patch/function_list.hpp"

namespace wavelens::analysis::diff {
namespace {

constexpr uint32_t kUnmatched = UINT32_MAX;

void erase_all(std::string& text, std::string_view opening, char closing) {
  for (size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    const size_t end = text.find(closing, at + opening.size() - 1);
    text.erase(at, end == std::string::npos ? end : end + 1 - at);
  }
}

// Without what a rebuild or another tool may change: clones' suffixes, lambdas' numbers, addresses and
// spaces.
std::string steady_name(const Name& name) {
  if (name.has_no_symbol()) return name.module + " (no symbols)";
  std::string text = name.text;
  erase_all(text, " [clone ", ']');
  erase_all(text, "[abi:", ']');
  erase_all(text, "{lambda", '}');
  erase_all(text, " at 0x", '>');
  for (const std::string_view suffix :
       {".kd", ".cold", ".part.", ".isra.", ".constprop.", ".llvm.", ".lto_priv."}) {
    const size_t at = text.find(suffix);
    if (at != std::string::npos && (suffix.ends_with('.') || text.ends_with(suffix))) text.resize(at);
  }
  std::erase(text, ' ');
  return text;
}

// Some tools leave out the parameters of C++, and the class of a Python method.
std::string plainest_name(const Name& name) {
  if (name.module.ends_with(".py")) return name.module + ":" + name.text.substr(name.text.rfind('.') + 1);
  std::string text = name.text;
  erase_all(text, " [clone ", ']');
  const bool ends_with_parameters = text.ends_with(')') || text.ends_with(" const") || text.ends_with('&');
  text = steady_name({ends_with_parameters ? binary::bare_name(text) : text, name.module});
  for (const std::string_view alias : {"__GI_", "__libc_"}) {
    if (text.starts_with(alias)) text.erase(0, alias.size());
  }
  return text.erase(0, std::min(text.find_first_not_of('_'), text.size()));
}

using Names = std::vector<const Name*>;

// Whether it says no more than all tools do.
bool is_plain(const Name* name) {
  return name->text.find_first_of(name->module.ends_with(".py") ? "." : "(<") == std::string::npos;
}

// What some names are called together. Empty if nothing says which became which, as when the instances of a
// template or the methods of some classes give way to others.
std::optional<Name> joint_name(const Names& before, const Names& after) {
  const Name& first = *after[0];
  const bool is_pair = before.size() == 1 && after.size() == 1;
  if (first.has_no_symbol() && !(is_pair && before[0] == after[0]))
    return Name{steady_name(first), first.module};
  const bool is_python = first.module.ends_with(".py");
  if (is_pair && (!is_python || before[0] == after[0] || is_plain(before[0]) || is_plain(after[0])))
    return Name{first.text, first.module, "", before[0]->text == first.text ? "" : before[0]->text};
  for (const Names* side : {&after, &before}) {
    if (side->size() == 1 && is_plain(side->front())) return *side->front();
  }
  const auto is_alike = [&](const Name* name) { return name->text == first.text; };
  if (std::ranges::all_of(before, is_alike) && std::ranges::all_of(after, is_alike)) return first;
  return std::nullopt;
}

}  // namespace

void Matching::add(const Name& name, Side side) {
  entries_[name].is_on[side] = true;
}

void Matching::settle() {
  join_by([](const Name& name) { return name.text + '\n' + name.module + '\n' + name.build; });
  // Python's `main` and `<module>` are in every file.
  join_by(
      [](const Name& name) { return name.module.ends_with(".py") || name.has_no_symbol() ? "" : name.text; });
  join_by(
      [](const Name& name) { return steady_name(name) + (name.module.ends_with(".py") ? name.module : ""); });
  join_by(plainest_name);
  for (auto& [name, entry] : entries_) {
    if (entry.id != kUnmatched) continue;
    entry.id = static_cast<uint32_t>(names_.size());
    names_.push_back(name);
  }
}

// Of the unmatched, those with a key that both sides have become one.
void Matching::join_by(std::string (*key_of)(const Name&)) {
  std::map<std::string, std::vector<std::pair<const Name, Entry>*>> groups;
  for (auto& item : entries_) {
    if (item.second.id == kUnmatched) groups[key_of(item.first)].push_back(&item);
  }
  for (const auto& [key, members] : groups) {
    Names sides[2];
    for (const auto* member : members) {
      for (const Side side : {kBefore, kAfter}) {
        if (member->second.is_on[side]) sides[side].push_back(&member->first);
      }
    }
    if (key.empty() || sides[kBefore].empty() || sides[kAfter].empty()) continue;
    const std::optional<Name> name = joint_name(sides[kBefore], sides[kAfter]);
    if (!name) continue;
    for (auto* member : members) member->second.id = static_cast<uint32_t>(names_.size());
    names_.push_back(*name);
  }
}

bool is_start_up_frame(const std::string& name) {
  constexpr std::string_view kNames[] = {"_start",
                                         "__libc_start_main",
                                         "__libc_start_main_impl",
                                         "__libc_start_call_main",
                                         "clone",
                                         "clone3",
                                         "__clone",
                                         "__clone3",
                                         "start_thread",
                                         "<program root>",
                                         "<thread root>",
                                         "main thread",
                                         "application thread"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

}  // namespace wavelens::analysis::diff
