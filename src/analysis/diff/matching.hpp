// Which functions of two sets of runs are the same, across rebuilds and across tools.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace wavelens::analysis::diff {

struct Name {
  std::string text;
  std::string module;
  std::string build;    // the module's id, for a function that has only an address
  std::string earlier;  // once it is matched, its text before the change if that was another

  bool operator<(const Name& other) const {
    return std::tie(text, module, build) < std::tie(other.text, other.module, other.build);
  }
  bool has_no_symbol() const { return !module.empty() && text.starts_with(module + "+0x"); }
};

enum Side : uint8_t { kBefore, kAfter };

// Names are matched with their modules, then those that are left without, then by what all tools agree on.
class Matching {
 public:
  void add(const Name& name, Side side);
  // After the last add.
  void settle();

  uint32_t id_of(const Name& name) const { return entries_.at(name).id; }
  // By id.
  const std::vector<Name>& names() const { return names_; }

 private:
  struct Entry {
    bool is_on[2] = {};
    uint32_t id = UINT32_MAX;
  };

  void join_by(std::string (*key_of)(const Name&));

  std::map<Name, Entry> entries_;
  std::vector<Name> names_;
};

// Whether it only starts a process or a thread. Tools differ in which of those they show.
bool is_start_up_frame(const std::string& name);

}  // namespace wavelens::analysis::diff
