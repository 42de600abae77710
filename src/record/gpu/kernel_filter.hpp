#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens::record {

// Which kernels are recorded: by their demangled names, and by their numbers among the launches of that name.
class KernelFilter {
 public:
  // Each throws UsageError. `option` is for the message.
  void include(const std::string& pattern, std::string_view option);
  void exclude(const std::string& pattern, std::string_view option);
  void choose_launches(std::string_view list, std::string_view option);  // as in 1,10-20,100-

  bool is_empty() const { return included_.empty() && excluded_.empty() && launches_.empty(); }
  bool numbers_launches() const { return !launches_.empty(); }
  bool admits_name(const std::string& name) const;
  bool admits_launch(uint64_t number) const;  // from 1
  // As lines of format/gpu_plan.hpp.
  std::string plan() const;

 private:
  class Pattern;
  struct Launches {
    uint64_t first;
    uint64_t last;
  };

  std::vector<std::shared_ptr<const Pattern>> included_;
  std::vector<std::shared_ptr<const Pattern>> excluded_;
  std::vector<Launches> launches_;
};

}  // namespace wavelens::record
