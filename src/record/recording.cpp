#include "record/recording.hpp"

#include <algorithm>

#include "record/run_facts.hpp"
#include "record/topics/topics.hpp"

namespace wavelens::record {

Recording::Recording(const RecordOptions& options, const std::string& program, Listener& listener,
                     RunClock& clock, std::vector<format::Fact> facts)
    : options_(options),
      listener_(listener),
      clock_(clock),
      directory_(options.output, program, options.may_replace),
      store_(directory_.path(), std::move(facts)),
      collector_(options, listener, clock, store_) {
  add_probe_topics(collector_.topics());
}

void Recording::begin(uint32_t root_pid) {
  root_pid_ = root_pid;
  directory_.keep();
}

void Recording::work_and_wait(int wake_fd) {
  int64_t due_ns = collector_.collect();
  waits_ = {{wake_fd, POLLIN, 0}};
  listener_.add_waits(waits_);
  for (const auto& chore : chores_) {
    due_ns = std::min(due_ns, chore->attend(monotonic_ns()));
    chore->add_waits(waits_);
  }
  const timespec timeout = to_timespec(std::max<int64_t>(due_ns - monotonic_ns(), 0));
  ppoll(waits_.data(), waits_.size(), &timeout, nullptr);
}

void Recording::flush() {
  for (const auto& chore : chores_) chore->conclude();
  collector_.flush();
}

format::Fact Recording::wall_time_until(int64_t monotonic_ns) const {
  return wall_time_fact(monotonic_ns - clock_.start_monotonic_ns());
}

}  // namespace wavelens::record
