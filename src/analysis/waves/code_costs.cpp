#include "analysis/waves/code_costs.hpp"

namespace wavelens::analysis::waves {

void Costs::add(const Step& step) {
  ++hits;
  model::add_to(latency, step.latency);
  model::add_to(stall, step.stall);
  model::add_to(idle, step.idle);
}

void CodeCosts::add(const Wave& wave, const Step& step) {
  total.add(step);
  by_line[step.line].add(step);
  by_pipe[static_cast<size_t>(step.pipe)].add(step);
  if (step.is_wait) waits_[{wave.number, step.index}] = {step.line, step.stall};
  add_earlier(wave, step);
}

void CodeCosts::add_earlier(const Wave& wave, const Step& step) {
  if (step.awaited_at >= 0) operations_.emplace_back(StepKey(wave.number, step.awaited_at), step.line);
}

std::vector<Dependency> CodeCosts::dependencies() const {
  std::map<std::pair<uint32_t, uint32_t>, Dependency> pairs;
  // A loop may issue one operation many times for one wait, whose stall then counts once.
  std::set<std::pair<StepKey, uint32_t>> distinct(operations_.begin(), operations_.end());
  for (const auto& [key, operation] : distinct) {
    const auto wait = waits_.find(key);
    if (wait == waits_.end()) continue;
    const auto [line, stall] = wait->second;
    Dependency& pair = pairs.try_emplace({line, operation}, Dependency{line, operation}).first->second;
    ++pair.count;
    model::add_to(pair.stall, stall);
  }
  std::vector<Dependency> all;
  all.reserve(pairs.size());
  for (const auto& [lines, pair] : pairs) all.push_back(pair);
  return all;
}

CodeCosts costs_in(const WaveTrace& trace, const Selection& selection) {
  CodeCosts costs(trace);
  trace.for_each_step(selection, [&](const Wave& wave, const Step& step) { costs.add(wave, step); });
  return costs;
}

std::vector<uint32_t> listing_of(const WaveTrace& trace, const CodeCosts& costs) {
  const auto kernel_of = [&](uint32_t line) {
    return trace.run().paths.frames[trace.lines()[line].kernel].function;
  };
  std::set<model::FunctionId> kernels;
  for (uint32_t line = 0; line < costs.by_line.size(); ++line) {
    if (costs.by_line[line].hits != 0) kernels.insert(kernel_of(line));
  }
  std::vector<uint32_t> listing;
  for (uint32_t line = 0; line < costs.by_line.size(); ++line) {
    if (kernels.contains(kernel_of(line))) listing.push_back(line);
  }
  return listing;
}

}  // namespace wavelens::analysis::waves
