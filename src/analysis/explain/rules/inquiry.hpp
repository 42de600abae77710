// What the rules share: the critical path summed up, the judging of savings, and wording.
#pragma once

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "analysis/explain/explanation.hpp"
#include "analysis/explain/study.hpp"
#include "base/clock.hpp"

namespace wavelens::analysis::explain {

// What a thread's piece is to the rules.
struct Activity {
  StackId stack = 0;
  State state = State::kUnknown;
  bool feeds_gpu = false;    // it is between two launches of its thread
  bool is_start_up = false;  // or the cost of measuring inside kernels
  bool is_fault = false;

  bool operator==(const Activity&) const = default;
  struct Hash {
    size_t operator()(const Activity& activity) const noexcept { return activity.stack; }
  };
};

using ActivityTest = std::function<bool(const Activity&)>;

class Inquiry {
 public:
  Inquiry(const Study& of_study, Explanation& into);

  bool is_long_enough() const;
  // Whether a saving is too large to be noise, and at least that share of the run.
  bool is_worth(double saving, double least_share = 0.05) const;
  bool has_any(std::string_view kind) const;

  Activity activity_of(const Thread& thread, const Piece& piece) const;
  // Whether it is the program's own work, and no wait for others, start-up or cost of recording.
  bool is_work(const Activity& activity) const;
  // These two leave start-up out.
  Tally on_path(const ActivityTest& test) const;
  Change without(const ActivityTest& test, double share = 1) const;
  // Of the threads' time in those paths. Without wavelens, it would not be there to save.
  double share_of_recording(const std::function<bool(StackId)>& is_there) const;
  // Of the threads' work in those paths, what one did while another did too.
  double overlap(const std::vector<const Thread*>& threads,
                 const std::function<bool(StackId)>& is_there) const;
  // Of the paths whose place is in the function.
  Volume volume_at(const std::map<StackId, Volume>& volumes, model::FunctionId function) const;
  // In bytes, by process.
  std::map<uint32_t, double> resident_peaks() const;
  // How much a total grew in the time that is explained, by process.
  std::map<uint32_t, double> rises_of(std::string_view total) const;
  // The most processors that these threads could use at once, where that is known or shows.
  std::optional<double> processors(const std::vector<const Thread*>& threads) const;

  // Whether it saves too little, or the findings so far say more.
  bool gives_way(const Finding& hot_spot) const;
  // Unless its saving is not worth it.
  void report(Finding finding);
  void ask(std::string question, std::string_view flag);

  std::string name(StackId stack) const;  // of its place's function
  std::string leaf_name(StackId stack) const;
  std::string_view kernel(model::StringId work_name) const;  // its function, in full
  std::string share(double time) const;                      // "1.25 s (40%)", of the path

  const Study& study;
  const model::Run& run;
  const Places& places;
  Explanation& result;
  double length = 0;                  // of the path, without start-up
  bool are_faults_explained = false;  // as churn, so that no hot spot claims them too
  Purposes explained = 0;             // likewise, by a finding of a hidden cost
  std::array<double, static_cast<size_t>(State::kUnknown) + 1> path_by_state{};
  // On the path. It is part of the length, since a loader that spawns workers can pay it in every epoch.
  Tally start_up_of_workers;

 private:
  std::unordered_map<Activity, int64_t, Activity::Hash> path_;  // of threads
};

// Rules ask these two of every sample.
inline Activity Inquiry::activity_of(const Thread& thread, const Piece& piece) const {
  const bool feeds = piece.end > thread.launching.start && piece.start < thread.launching.end;
  // A runtime sets itself up in whichever call comes first.
  const Purposes setting_up =
      purpose::kCallsGpu | (thread.launching.length() > 0 ? Purposes{purpose::kManagesWorkers} : 0);
  const bool is_first_use = !feeds && places.is_for(piece.stack, setting_up);
  const bool is_early = piece.start < thread.warm_at;
  const Purposes uncounted = purpose::kStartsUp | (is_early ? Purposes{purpose::kPlansGpuWork} : 0) |
                             (study.events.is_serialised ? Purposes{purpose::kCallsGpu} : 0);
  return {piece.stack, piece.state, feeds, is_first_use || places.is_for(piece.stack, uncounted),
          piece.is_fault};
}

inline bool Inquiry::is_work(const Activity& activity) const {
  if (activity.is_start_up || places.is_for(activity.stack, purpose::kIdles | purpose::kIsProfiler))
    return false;
  return activity.state != State::kBlocked || !places.is_for(activity.stack, purpose::kAwaits);
}

struct Cover {
  double extent = 0;   // from the first start to the last end
  double covered = 0;  // of that, by any of them
};
Cover cover_of(std::vector<Interval> times);

// At once. Samples blur the start of each thread into the one before, which does not count.
int most_alive(const std::vector<const Thread*>& threads);

std::string time_text(double ns);
std::string count_text(double count);
std::string bytes_text(double bytes);
std::string function_text(std::string_view name);

inline double length_of(const Interval& time) {
  return static_cast<double>(time.length());
}

// Of the thread's pieces that pass the test.
double time_of(const Thread& thread, const auto& test) {
  double time = 0;
  for (const Piece& piece : thread.pieces) time += test(piece) ? length_of(piece) : 0;
  return time;
}

}  // namespace wavelens::analysis::explain
