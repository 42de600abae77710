#include "record/recording.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>

#include "record/causal/study.hpp"
#include "record/job/node_duty.hpp"
#include "record/job/role.hpp"
#include "record/output_name.hpp"
#include "record/outside/adopter.hpp"
#include "record/outside/task_files.hpp"
#include "record/outside/watcher.hpp"
#include "record/run_facts.hpp"
#include "record/topics/topics.hpp"
#include "record/trace/planner.hpp"
#include "record/windows.hpp"

namespace wavelens::record {
namespace {

std::unique_ptr<OutputDirectory> own_directory(const RecordOptions& options, const std::string& program) {
  return std::make_unique<OutputDirectory>(
      expand_output_name(options.output, leading_pid(options), time_stamp()), program, options.may_replace);
}

}  // namespace

Recording::Recording(const RecordOptions& options, const std::string& program, Listener& listener,
                     RunClock& clock, std::vector<format::Fact> facts)
    : options_(options),
      listener_(listener),
      clock_(clock),
      member_(options.place ? std::make_unique<JobMember>(options, *options.place, program) : nullptr),
      directory_(member_ || options.study != nullptr ? nullptr : own_directory(options, program)),
      store_(member_      ? Store(member_->seat().recording, member_->stream_tag(), std::move(facts))
             : directory_ ? Store(directory_->path(), "", std::move(facts))
                          : Store(options.study->directory(), options.study->stream_tag(), std::move(facts))),
      collector_(options, listener, clock, store_, member_.get()) {
  add_probe_topics(collector_.topics());
}

void Recording::begin(uint32_t root_pid) {
  root_pid_ = root_pid;
  member_ ? member_->begin() : directory_ ? directory_->keep() : options_.study->note_start();
  // Slack would let our timer go off with the program's, and so find it awake too often. The program has its
  // own.
  prctl(PR_SET_TIMERSLACK, 1);
  add_chore(std::make_unique<Windows>(*this));
  windows_ = chores_.back().get();
  if (member_) {
    auto duty = std::make_unique<NodeDuty>(*member_, collector_.gpu_devices());
    duty_ = duty.get();
    add_chore(std::move(duty));
  }
  if (options_.trace.is_on()) {
    auto planner = std::make_unique<Planner>(options_.trace, collector_.files(), store_);
    collector_.trace_with(*planner);
    add_chore(std::move(planner));
  }
  if (has_task_clocks()) {
    add_chore(std::make_unique<Watcher>(collector_));
    add_chore(
        std::make_unique<Adopter>(collector_, root_pid, leading_pid(options_), options_.attach_pid != 0));
  }
}

bool Recording::reads_machine() const {
  return duty_ == nullptr || duty_->is_ours();
}

void Recording::add_loss(const format::Loss& loss) {
  format::Batch batch;
  batch.losses = {loss};
  store_.write_own(std::move(batch));
}

void Recording::work_and_wait(int wake_fd) {
  int64_t due_ns = collector_.collect(has_listener_woken_);
  waits_ = {{wake_fd, POLLIN, 0}};
  listener_.add_waits(waits_);
  const auto listeners = static_cast<ptrdiff_t>(waits_.size());
  for (const auto& chore : chores_) {
    if (has_ended_ && chore.get() != windows_) continue;  // it still answers `wavelens control`
    due_ns = std::min(due_ns, chore->attend(monotonic_ns()));
    chore->add_waits(waits_);
  }
  const timespec timeout = to_timespec(std::max<int64_t>(due_ns - monotonic_ns(), 0));
  ppoll(waits_.data(), waits_.size(), &timeout, nullptr);
  has_listener_woken_ = std::any_of(waits_.begin(), waits_.begin() + listeners,
                                    [](const pollfd& wait) { return wait.revents != 0; });
}

void Recording::flush() {
  if (has_ended_) return;
  for (const auto& chore : chores_) chore->conclude();
  collector_.flush();
}

void Recording::end_early() {
  flush();
  collector_.abandon_all();
  has_ended_ = true;
  format::Batch last;
  last.facts = {wall_time_until(monotonic_ns())};
  store_.close(std::move(last));
}

format::Fact Recording::wall_time_until(int64_t monotonic_ns) const {
  return wall_time_fact(monotonic_ns - clock_.start_monotonic_ns());
}

}  // namespace wavelens::record
