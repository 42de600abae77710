// Runs that sampling itself made longer, and whose savings are too large for that reason.
#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {
namespace {

constexpr int64_t kUsualTickHz = 250;

// A thread's perf event has a timer, which the kernel must set in hardware each time that the thread sleeps
// and wakes, unless its own tick comes first.
bool sets_timers(const model::Run& run) {
  return run.fact(format::fact::kSampler) == format::sampler::kPerf &&
         run.number_fact(format::fact::kRateHz) > kUsualTickHz;
}

// Sleeps are counted by process, so this tells whether they are those of the critical path.
bool path_keeps_falling_asleep(const Inquiry& inquiry) {
  constexpr Purposes kMaySleep = purpose::kAwaits | purpose::kSleeps | purpose::kLocks | purpose::kTakesGil |
                                 purpose::kIdles | purpose::kMovesBytes | purpose::kCallsGpu |
                                 purpose::kCallsMpi;
  const Tally tally = inquiry.on_path([&](const Activity& each) {
    return each.state == State::kRunning && inquiry.places.is_for(each.stack, kMaySleep);
  });
  return inquiry.is_worth(tally.total());
}

}  // namespace

// No sample can tell that time from the program's.
void ask_for_fewer_samples(Inquiry& inquiry) {
  constexpr double kCostOfSleep = 10 * kMicrosecond;             // as in a virtual machine
  constexpr int64_t kLeastSaving = 40 * kSecond / kUsualTickHz;  // for fewer samples to show it still
  const std::vector<Finding>& findings = inquiry.result.findings;
  if (!sets_timers(inquiry.run) || findings.empty() || findings[0].saving < kLeastSaving) return;
  double sleeps = 0;
  for (const auto& [process, count] : inquiry.rises_of(counter::kSleeps)) sleeps += count;
  double running = 0;
  for (const Thread& thread : inquiry.study.threads) running += thread.cpu_time;
  const double cost = sleeps * kCostOfSleep;
  if (cost < running / 10 || !inquiry.is_worth(cost, 0.1) || !path_keeps_falling_asleep(inquiry)) return;
  inquiry.ask(
      fmt::format("how much of a saving is the cost of sampling (threads sleep {} times a second in all)",
                  count_text(sleeps * kSecond / length_of(inquiry.study.extent))),
      "-F 250");
}

}  // namespace wavelens::analysis::explain
