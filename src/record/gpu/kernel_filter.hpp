#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/pattern.hpp"

namespace wavelens::record {

// Which kernels are recorded: by their demangled names, and by their numbers among the launches of that name.
class KernelFilter {
 public:
  // Each throws UsageError. `option` is for the message.
  void include(const std::string& pattern, std::string_view option);
  void exclude(const std::string& pattern, std::string_view option);
  void choose_launches(std::string_view list, std::string_view option);  // as in 1,10-20,100-

  bool is_empty() const { return names_.is_empty() && launches_.empty(); }
  bool numbers_launches() const { return !launches_.empty(); }
  bool admits_name(const std::string& name) const { return names_.admits(name); }
  bool admits_launch(uint64_t number) const;  // from 1
  // As lines of format/gpu_plan.hpp.
  std::string plan() const;

 private:
  struct Launches {
    uint64_t first;
    uint64_t last;
  };

  NameFilter names_;
  std::vector<Launches> launches_;
};

}  // namespace wavelens::record
