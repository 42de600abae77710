#include "analysis/diff/matching.hpp"

#include <algorithm>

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

bool has_no_symbol(const Name& name) {
  return !name.module.empty() && name.text.starts_with(name.module + "+0x");
}

// Without what a rebuild or another tool may change: clones' suffixes, lambdas' numbers, addresses and
// spaces.
std::string steady_name(const Name& name) {
  if (has_no_symbol(name)) return name.module + " (no symbols)";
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

}  // namespace

void Matching::add(const Name& name, Side side) {
  entries_[name].is_on[side] = true;
}

void Matching::settle() {
  join_by([](const Name& name) { return name.text + '\n' + name.module; });
  // Python's `main` and `<module>` are in every file.
  join_by([](const Name& name) { return name.module.ends_with(".py") ? "" : name.text; });
  join_by(
      [](const Name& name) { return steady_name(name) + (name.module.ends_with(".py") ? name.module : ""); });
  join_by(plainest_name);
  for (auto& [name, entry] : entries_) {
    if (entry.id != kUnmatched) continue;
    entry.id = static_cast<uint32_t>(names_.size());
    names_.push_back(name);
  }
}

// Of the unmatched, those with a key that both sides have become one. It goes by its first name after the
// change.
void Matching::join_by(std::string (*key_of)(const Name&)) {
  std::map<std::string, std::vector<std::pair<const Name, Entry>*>> groups;
  for (auto& item : entries_) {
    if (item.second.id == kUnmatched) groups[key_of(item.first)].push_back(&item);
  }
  for (const auto& [key, members] : groups) {
    const auto first_on = [&members = members](Side side) {
      return std::ranges::find_if(members, [&](const auto* member) { return member->second.is_on[side]; });
    };
    if (key.empty() || first_on(kBefore) == members.end() || first_on(kAfter) == members.end()) continue;
    for (auto* member : members) member->second.id = static_cast<uint32_t>(names_.size());
    const Name& name = (*first_on(kAfter))->first;
    names_.push_back(members.size() > 1 && has_no_symbol(name) ? Name{steady_name(name), name.module} : name);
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
