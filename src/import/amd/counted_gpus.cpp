#include "import/amd/counted_gpus.hpp"

#include <cmath>
#include <unordered_map>

namespace wavelens::importers::amd {

void CountedGpus::describe(Agent agent, std::string_view target, int64_t waves_per_unit) {
  if (agent.is_gpu()) gpus_[agent.device] = {std::string(target), static_cast<double>(waves_per_unit)};
}

void CountedGpus::describe_all(std::string_view target, int64_t waves_per_unit) {
  usual_ = {std::string(target), static_cast<double>(waves_per_unit)};
}

void CountedGpus::add_common_values(Dispatch& dispatch, Trace& trace, std::vector<Value>& values) const {
  if (dispatch.counters.summed().empty()) return;
  std::unordered_map<std::string_view, double> by_name;
  for (const Counter& counter : dispatch.counters.summed()) by_name[trace.text(counter.name)] = counter.value;
  const auto described = gpus_.find(dispatch.agent.device);
  format::CountedGpu gpu = described == gpus_.end() ? usual_ : described->second;
  if (const auto own = peaks_.find(dispatch.agent.device); !peaks_.empty())
    gpu.peaks = (own == peaks_.end() ? peaks_.begin() : own)->second;
  format::CounterValues common = format::common_values(
      [&](std::string_view name) {
        const auto found = by_name.find(name);
        return found == by_name.end() ? NAN : found->second;
      },
      gpu);
  std::erase_if(common, [&](const auto& entry) { return by_name.contains(entry.first); });
  for (const auto& [name, number] : common) values.push_back(Value::real(trace.string(name), number));
}

}  // namespace wavelens::importers::amd
