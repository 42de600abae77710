#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "server/answers.hpp"

namespace wavelens::server {

// Holds the latest snapshot of a recording, and answers from it on any thread.
class Desk {
 public:
  Desk(std::string path, model::OpenOptions options, Baselines baselines = {})
      : path_(std::move(path)), options_(std::move(options)), baselines_(std::move(baselines)) {}

  // Takes a new snapshot, unless that is under way. Until it is done, any earlier one answers.
  void open();

  // These give JSON. An answer may be {"error": {"cause", "remedy"}}.
  std::string status() const;
  std::string answer(const Question& question, const std::string& job);

  // Ends the work on that job's answer, whether or not it has begun.
  void cancel(const std::string& job);

 private:
  std::string answer_in_turn(const Snapshot& snapshot, const Question& question, const std::string& job);
  void note_progress(std::string_view task, uint64_t done, uint64_t total);
  void stop_if_cancelled(const std::string& job) const;

  std::string path_;
  model::OpenOptions options_;
  Baselines baselines_;
  std::mutex opening_;
  std::mutex reading_events_;

  mutable std::mutex mutex_;  // for all below
  std::shared_ptr<const Snapshot> snapshot_;
  int64_t generation_ = 0;
  uint64_t opened_stamp_ = 0;
  std::string task_;
  double task_share_ = 0;
  std::deque<std::string> cancelled_;
};

std::string error_json(std::string_view cause, std::string_view remedy);

}  // namespace wavelens::server
