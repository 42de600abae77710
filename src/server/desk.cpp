#include "server/desk.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "format/directory.hpp"

namespace wavelens::server {
namespace {

// Changes when the recording grows or is replaced.
uint64_t stamp_of(const std::string& recording) {
  uint64_t stamp = 0;
  for (const std::string& path : format::stream_paths(recording)) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0) stamp = mix_bits(stamp + status.st_size) + to_ns(status.st_mtim);
  }
  return stamp;
}

}  // namespace

std::string error_json(std::string_view cause, std::string_view remedy) {
  Json json;
  const auto write_error = [&] {
    json.field("cause", cause);
    json.field("remedy", remedy);
  };
  json.object([&] { json.field("error", [&] { json.object(write_error); }); });
  return json.take();
}

void Desk::open() {
  const std::unique_lock opening(opening_, std::try_to_lock);
  if (!opening) return;
  const uint64_t stamp = stamp_of(path_);
  const ProgressWatcher watcher([this](auto... progress) { note_progress(progress...); },
                                ProgressWatcher::Stderr::kToo);
  std::shared_ptr<const Snapshot> snapshot = open_snapshot(path_, options_, baselines_);
  const std::lock_guard lock(mutex_);
  snapshot_.swap(snapshot);
  opened_stamp_ = stamp;
  ++generation_;
  task_.clear();
}

std::string Desk::status() const {
  const uint64_t stamp = stamp_of(path_);
  const std::lock_guard lock(mutex_);
  Json json;
  json.object([&] {
    json.field("generation", generation_);
    json.field("task", task_);
    json.field("share", task_share_);
    json.field("has_changed", snapshot_ && stamp != opened_stamp_);
  });
  return json.take();
}

std::string Desk::answer(const Question& question, const std::string& job) {
  std::shared_ptr<const Snapshot> snapshot;
  {
    const std::lock_guard lock(mutex_);
    snapshot = snapshot_;
  }
  try {
    if (!snapshot) throw Error("the recording is still being opened", "Ask again in a moment.");
    return reads_events(*snapshot, question) ? answer_in_turn(*snapshot, question, job)
                                             : server::answer(*snapshot, question);
  } catch (const Error& error) {
    return error_json(error.what(), error.remedy());
  } catch (const std::bad_alloc&) {
    return error_json("there is not enough memory for this view", "Select less time, or fewer tracks.");
  }
}

std::string Desk::answer_in_turn(const Snapshot& snapshot, const Question& question, const std::string& job) {
  const std::lock_guard turn(reading_events_);
  stop_if_cancelled(job);
  const auto hear = [&](auto... progress) {
    stop_if_cancelled(job);
    note_progress(progress...);
  };
  const ProgressWatcher watcher(hear, ProgressWatcher::Stderr::kNot);
  std::string json = server::answer(snapshot, question);
  note_progress("", 0, 0);
  return json;
}

void Desk::cancel(const std::string& job) {
  constexpr size_t kMostRemembered = 256;
  const std::lock_guard lock(mutex_);
  if (!job.empty()) cancelled_.push_back(job);
  if (cancelled_.size() > kMostRemembered) cancelled_.pop_front();
}

void Desk::stop_if_cancelled(const std::string& job) const {
  const std::lock_guard lock(mutex_);
  if (std::count(cancelled_.begin(), cancelled_.end(), job) != 0)
    throw Error("the question was taken back", "Ask it again.");
}

void Desk::note_progress(std::string_view task, uint64_t done, uint64_t total) {
  const std::lock_guard lock(mutex_);
  task_ = task;
  task_share_ = total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total);
}

}  // namespace wavelens::server
