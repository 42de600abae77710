#include "record/outside/thread_cpu.hpp"

#include <algorithm>
#include <cerrno>

#include "format/metrics.hpp"
#include "record/losses.hpp"
#include "record/machine.hpp"
#include "record/outside/thread_samples.hpp"

namespace wavelens::record {

void ThreadCpu::open_event(int64_t now_ns) {
  if (ring_ || was_refused_) return;
  errno = EPERM;
  if (!is_avoided("perf")) ring_ = PerfRing::open(thread_.remote.tid, thread_.process.run.period_ns);
  refusal_ = errno;
  was_refused_ = !ring_ && refusal_ != ESRCH;
  if (!ring_) return;
  if (const std::optional<TaskClocks> clocks = thread_.files->clocks()) seen_ns_ = clocks->cpu_ns;
  charge(now_ns, seen_ns_ - charged_ns_, {thread_.process.paths.label(format::label::kBeforeSampling)});
}

// A stack can take longer to read than a period lasts. What there is no time for is left unexplained.
void ThreadCpu::drain() {
  constexpr int64_t kLongestDrain = 20 * kMillisecond;
  if (!ring_) return;
  int64_t deadline_ns = 0;
  const auto take_in_time = [&](const PerfRing::Sample& sample) {
    if (deadline_ns == 0) deadline_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + kLongestDrain;
    if (clock_ns(CLOCK_THREAD_CPUTIME_ID) < deadline_ns) take(sample);
  };
  ring_->drain(take_in_time, news);
  if (deadline_ns != 0) python_before_ = python_now_;
}

void ThreadCpu::take(const PerfRing::Sample& sample) {
  constexpr int64_t kMoment = 300 * kMicrosecond;
  constexpr int64_t kMostCarried = 50 * kMillisecond;
  ProcessBatch& process = thread_.process;
  const int64_t period_ns = process.run.period_ns;
  if (stolen_.is_repaid_by(period_ns)) return;
  const bool is_timely = monotonic_ns() - sample.monotonic_ns < kMoment;
  Path path = thread_.stacks.read(thread_.remote, sample.registers, sample.stack);
  sampled_ns_ += period_ns;
  if (path.empty()) {
    path = {process.paths.label(format::label::kForbidden)};
    process.builder.add_loss(losses::forbidden_stack());
  }
  if (path[0].is_label(format::kIncompleteStack)) process.builder.add_loss(losses::cut_stack(period_ns));
  if (std::none_of(path.begin(), path.end(), is_python)) return charge(sample.monotonic_ns, period_ns, path);
  if (are_python_frames_fresh(path, is_timely))
    return charge(sample.monotonic_ns, period_ns + std::exchange(carried_ns_, 0), path);
  carried_ns_ += period_ns;
  carried_path_ = std::move(path);
  if (carried_ns_ > std::max(kMostCarried, 8 * period_ns)) give_up_carried(sample.monotonic_ns);
}

// They are read after the sample. By then the thread may have gone to sleep, or on to another function.
bool ThreadCpu::are_python_frames_fresh(const Path& path, bool is_timely) {
  python_now_.clear();
  if (thread_.files->position().state != TaskPosition::kRunning) return false;
  std::copy_if(path.begin(), path.end(), std::back_inserter(python_now_), is_python);
  python_now_.back().address = 0;
  return is_timely || python_now_ == python_before_;
}

void ThreadCpu::give_up_carried(int64_t now_ns) {
  constexpr int64_t kLeastWorthTelling = 20 * kMillisecond;
  if (carried_ns_ == 0) return;
  ProcessBatch& process = thread_.process;
  *std::find_if(carried_path_.begin(), carried_path_.end(), is_python) =
      process.paths.label(format::label::kPythonMissed);
  std::erase_if(carried_path_, is_python);
  if (carried_ns_ > kLeastWorthTelling) process.builder.add_loss(losses::late_python_frames(carried_ns_));
  charge(now_ns, std::exchange(carried_ns_, 0), carried_path_);
}

void ThreadCpu::look(int64_t now_ns, int64_t cpu_ns, bool is_running) {
  seen_ns_ = cpu_ns;
  stolen_.on_look(charged_ns_ + carried_ns_, cpu_ns);
  if (is_running || seen_ns_ > charged_ns_) open_event(now_ns);
  drain();
  if (!was_refused_) return charge_unexplained(now_ns, 2 * int64_t{thread_.process.run.period_ns});
  if (!is_running || seen_ns_ <= charged_ns_) return;

  Path path = thread_.stacks.read_python(thread_.remote);
  has_python_ = !path.empty();
  path.push_back(thread_.process.paths.label(format::label::kNotSampled));
  thread_.process.builder.add_loss(losses::no_outside_event(refusal_, seen_ns_ - charged_ns_));
  charge(now_ns, seen_ns_ - charged_ns_, path);
}

// The period that is under way is still to come as a sample.
void ThreadCpu::charge_unexplained(int64_t now_ns, int64_t least_ns) {
  const int64_t value_ns = seen_ns_ - charged_ns_ - carried_ns_ - least_ns / 2;
  if (value_ns <= least_ns / 2) return;
  ProcessBatch& process = thread_.process;
  const bool is_in_kernel = ring_ && !ring_->sees_kernel();
  charge(now_ns, value_ns,
         {process.paths.label(is_in_kernel ? format::label::kInKernel : format::label::kNotSampled)});

  // The label says enough of a little.
  unreported_ns_ += value_ns;
  if (!was_refused_ && unreported_ns_ < std::max(20 * kMillisecond, sampled_ns_ * 3 / 100)) return;
  const int64_t lost_ns = std::exchange(unreported_ns_, 0);
  if (is_in_kernel) process.builder.add_loss(losses::outside_kernel_time(lost_ns));
  if (was_refused_) process.builder.add_loss(losses::no_outside_event(refusal_, lost_ns));
  if (ring_ && !is_in_kernel) process.builder.add_loss(losses::outside_samples_dropped(lost_ns));
}

void ThreadCpu::finish(int64_t now_ns) {
  drain();
  give_up_carried(now_ns);
  if (is_enabled_) charge_unexplained(now_ns, was_refused_ ? 0 : 2 * int64_t{thread_.process.run.period_ns});
  ring_.reset();
}

void ThreadCpu::pause() {
  if (ring_ && is_enabled_) ring_->set_enabled(false);
  is_enabled_ = false;
  drain();
  give_up_carried(monotonic_ns());
}

void ThreadCpu::resume(int64_t cpu_ns) {
  if (ring_) ring_->set_enabled(true);
  is_enabled_ = true;
  charged_ns_ = seen_ns_ = cpu_ns;
  stolen_ = StolenTime(longest_clock_lag_ns());
}

void ThreadCpu::charge(int64_t now_ns, int64_t value_ns, const Path& path) {
  if (value_ns <= 0) return;
  add_time(thread_.process, thread_.track, format::kCpuTime, now_ns, value_ns, path);
  charged_ns_ += value_ns;
  thread_.process.cpu_ns += value_ns;
  on_sample_(now_ns, path);
}

}  // namespace wavelens::record
