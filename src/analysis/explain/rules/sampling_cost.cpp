// Runs that sampling itself made longer, and whose savings are too large for that reason.
#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {

// A thread's perf event has a timer, which the kernel must set in hardware each time that the thread sleeps
// and wakes, unless its own tick comes first. No sample can tell that time from the program's.
void ask_for_fewer_samples(Inquiry& inquiry) {
  constexpr int64_t kTickHz = 250;
  constexpr double kCostOfSleep = 10 * kMicrosecond;  // as in a virtual machine
  const model::Run& run = inquiry.run;
  if (run.fact(format::fact::kSampler) != "perf events" || run.number_fact(format::fact::kRateHz) <= kTickHz)
    return;
  double sleeps = 0;
  for (const auto& [process, count] : inquiry.rises_of(counter::kSleeps)) sleeps += count;
  double running = 0;
  for (const Thread& thread : inquiry.study.threads) running += thread.cpu_time;
  const double cost = sleeps * kCostOfSleep;
  if (cost < running / 10 || !inquiry.is_worth(cost, 0.1)) return;
  inquiry.ask(
      fmt::format("what a fix saves without the cost of sampling threads that sleep {} times a second",
                  count_text(sleeps * kSecond / length_of(inquiry.study.extent))),
      "-F 250");
}

}  // namespace wavelens::analysis::explain
