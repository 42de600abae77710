#include "record/sealing_schedule.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/log.hpp"
#include "record/job/shared_sealing.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kFirstInterval = 4 * kSecond;
constexpr int64_t kLongestInterval = 15 * kSecond;

}  // namespace

SealingSchedule::SealingSchedule(std::string recording, bool keep_source, const ModuleFiles& files,
                                 JobMember* member)
    : recording_(std::move(recording)),
      keep_source_(keep_source),
      files_(files),
      member_(member),
      interval_ns_(kFirstInterval),
      next_ns_(monotonic_ns() + kFirstInterval) {}

void SealingSchedule::start_if_due() {
  if (child_ != 0 || unsealed_.empty() || monotonic_ns() < next_ns_) return;
  interval_ns_ = std::min(2 * interval_ns_, kLongestInterval);
  next_ns_ = monotonic_ns() + interval_ns_;
  if (member_ != nullptr && !(member_->is_steward() && take_names_lease(*member_))) return;
  const pid_t child = fork();
  if (child == 0) {
    let_go_of_inherited_files();
    seal(unsealed_, true);
    _exit(0);
  }
  if (child < 0 && member_ != nullptr) return_names_lease(*member_);
  if (child < 0) return;
  child_ = child;
  being_sealed_ = std::exchange(unsealed_, {});
}

bool SealingSchedule::on_child_end(pid_t pid, int wait_status) {
  if (pid != child_) return false;
  child_ = 0;
  if (member_ != nullptr) return_names_lease(*member_);
  if (wait_status == 0) being_sealed_.clear();
  for (auto& [id, hits] : std::exchange(being_sealed_, {})) {
    ModuleHits& kept = unsealed_[id];
    kept.module = hits.module;
    for (const auto& [address, count] : hits.addresses) kept.addresses[address] += count;
    for (const auto& [address, count] : hits.calls) kept.calls[address] += count;
  }
  return true;
}

bool SealingSchedule::finish(bool is_watched) {
  if (int status = 0; child_ != 0) on_child_end(child_, waitpid(child_, &status, 0) == child_ ? status : -1);
  Hits last = std::exchange(unsealed_, {});
  const auto seal_now = [&](Hits& hits) { seal(hits, !is_watched); };
  if (member_ == nullptr) {
    seal_now(last);
    return true;
  }
  files_.lend_files(last);
  return seal_and_leave(*member_, std::move(last), seal_now);
}

// Whatever goes wrong here, the recording is intact and readers try again.
void SealingSchedule::seal(Hits& hits, bool in_background) const {
  try {
    files_.lend_files(hits);
    record::seal(recording_, hits, {keep_source_, in_background});
  } catch (const std::exception& error) {
    tell(std::string("cannot add names to the recording: ") + error.what(),
         "`wavelens report` will try again.");
  }
}

}  // namespace wavelens::record
