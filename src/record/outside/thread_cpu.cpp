#include "record/outside/thread_cpu.hpp"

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

void ThreadCpu::drain() {
  if (!ring_) return;
  ProcessBatch& process = thread_.process;
  has_news_ |= ring_->drain([&](const PerfRing::Sample& sample) {
    Path path = thread_.stacks.read(thread_.remote, sample.registers, sample.stack);
    if (path.empty()) path = {process.paths.label(format::label::kForbidden)};
    if (path[0].is_label(format::kIncompleteStack))
      process.builder.add_loss(losses::cut_stack(process.run.period_ns));
    sampled_ns_ += process.run.period_ns;
    charge(sample.monotonic_ns, process.run.period_ns, path);
  });
}

void ThreadCpu::look(int64_t now_ns, int64_t cpu_ns, bool is_running) {
  seen_ns_ = cpu_ns;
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
  const int64_t value_ns = seen_ns_ - charged_ns_ - least_ns / 2;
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
  if (is_enabled_) charge_unexplained(now_ns, was_refused_ ? 0 : 2 * int64_t{thread_.process.run.period_ns});
  ring_.reset();
}

void ThreadCpu::pause() {
  if (ring_ && is_enabled_) ring_->set_enabled(false);
  is_enabled_ = false;
  drain();
}

void ThreadCpu::resume(int64_t cpu_ns) {
  if (ring_) ring_->set_enabled(true);
  is_enabled_ = true;
  charged_ns_ = seen_ns_ = cpu_ns;
}

void ThreadCpu::charge(int64_t now_ns, int64_t value_ns, const Path& path) {
  if (value_ns <= 0) return;
  add_time(thread_.process, thread_.track, format::kCpuTime, now_ns, value_ns, path);
  charged_ns_ += value_ns;
  thread_.process.cpu_ns += value_ns;
  on_sample_(now_ns, path);
}

}  // namespace wavelens::record
