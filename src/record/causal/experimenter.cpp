#include "record/causal/experimenter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "format/causal/names.hpp"
#include "record/causal/scope.hpp"
#include "record/recording.hpp"
#include "record/ring_translator.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kSurveyNs = 50 * kMillisecond;
constexpr uint64_t kEnoughVisits = 5;
// A program that spins for a thread that is being held up can be slowed without limit.
constexpr int64_t kGreatestSlowdown = 30;

class QuestionReader : public TopicReader {
 public:
  explicit QuestionReader(PlaceBook& places) : places_(places) {}

  bool on_record(RingTranslator& ring, std::string_view bytes) override {
    return places_.take_question(ring.path(), bytes);
  }

 private:
  PlaceBook& places_;
};

}  // namespace

Experimenter::Experimenter(Findings& findings, Recording& recording, const std::string& socket_path,
                           const Trial::Numbers& numbers)
    : findings_(findings),
      recording_(recording),
      numbers_(numbers),
      file_(socket_path),
      published_(findings.places.publish(board_.places, 0)),
      next_naming_ns_(monotonic_ns() + kSurveyNs) {
  recording.collector().topics()[static_cast<size_t>(ring::Topic::kCausal)] = [this](ProcessBatch& out) {
    files_ = &out.run.files;
    return std::make_unique<QuestionReader>(findings_.places);
  };
  format::Batch first;
  first.facts = findings.result.facts();
  recording.store().write_own(std::move(first));
  if (findings.is_end_to_end) trial_.emplace(board_, recording.clock(), findings.schedule.next());
}

int64_t Experimenter::attend(int64_t now_ns) {
  if (is_finished_ || findings_.refusal) return kNever;
  published_ = findings_.places.publish(board_.places, published_);
  if (trial_) trial_->renew();
  if (trial_ && is_trial_stuck()) {
    ++given_up_count_;
    findings_.schedule.count(trial_->experiment());
    trial_.reset();
  }
  return findings_.is_end_to_end ? now_ns + kSecond : attend_to_points(now_ns);
}

// A tenth of an experiment's length lets the queues between threads settle.
int64_t Experimenter::attend_to_points(int64_t now_ns) {
  const CausalOptions& options = findings_.options;
  const int64_t step_ns = std::min(options.experiment_ns / 10, kSecond);
  observe_rhythms(now_ns);
  if (trial_) {
    if (now_ns < trial_->start_ns() + step_ns) return trial_->start_ns() + step_ns;
    trial_->watch_points(options.points);
    if (!is_trial_over(now_ns)) return now_ns + step_ns;
    trial_->set_cycles(whole_cycles());
    end_trial();
  }
  if (!has_chosen_points()) return now_ns + kSurveyNs / 5;
  learn_places(false);
  if (findings_.refusal || findings_.schedule.candidates().empty()) return now_ns + kSurveyNs / 5;
  begin_trial();
  return trial_->start_ns() + step_ns;
}

// A shorter gap is too like the machine's own hiccups, and an experiment holds several of them anyway.
void Experimenter::observe_rhythms(int64_t now_ns) {
  const int64_t least_pause_ns = std::max(findings_.options.experiment_ns / 4, 20 * kMillisecond);
  for (size_t i = 0; i < rhythms_.size(); ++i)
    rhythms_[i].observe(board_.points[i].visits, now_ns, least_pause_ns);
}

std::optional<size_t> Experimenter::halting_point() const {
  for (size_t i = 0; i < rhythms_.size(); ++i) {
    if (rhythms_[i].is_halting() && !chosen_point(board_.points[i], findings_.options.points).empty())
      return i;
  }
  return std::nullopt;
}

void Experimenter::begin_trial() {
  trial_.emplace(board_, recording_.clock(), findings_.schedule.next());
  cycling_point_ = halting_point();
  if (cycling_point_ && !rhythms_[*cycling_point_].has_just_paused()) cycling_point_.reset();
  if (!cycling_point_) return;
  pauses_before_ = rhythms_[*cycling_point_].pauses();
  trial_->watch_from_last_visit(*cycling_point_, findings_.options.points);
}

uint64_t Experimenter::whole_cycles() const {
  if (!cycling_point_ || !rhythms_[*cycling_point_].has_just_paused()) return 0;
  return rhythms_[*cycling_point_].pauses() - pauses_before_;
}

// An end at a set time would mostly fall in the longest gaps, and leave those out. Where there are pauses,
// it is at the end of one, so that each experiment has the same mixture of work.
bool Experimenter::is_trial_over(int64_t now_ns) const {
  constexpr int64_t kLongestStretch = 20;
  const int64_t lengths = (now_ns - trial_->start_ns()) / findings_.options.experiment_ns;
  if (lengths < 1 || trial_->measured_visits() < (lengths < kLongestStretch ? kEnoughVisits : 1))
    return false;
  const std::optional<size_t> halting = halting_point();
  return halting ? rhythms_[*halting].has_just_paused() : trial_->is_at_a_visit();
}

bool Experimenter::is_trial_stuck() const {
  const int64_t usual_ns = findings_.is_end_to_end ? findings_.first_run_ns : baseline_ns_;
  return trial_->delay_ns() > kGreatestSlowdown * std::max(usual_ns, findings_.options.experiment_ns);
}

void Experimenter::end_trial() {
  if (trial_->experiment().speedup == 0) baseline_ns_ = monotonic_ns() - trial_->start_ns();
  recording_.store().write_own(trial_->finish_at_points(findings_.places, numbers_));
  findings_.schedule.count(trial_->experiment());
  for (size_t i = 0; i < coverage_.size(); ++i) coverage_[i] += trial_->measured_ns(i);
  ++trial_count_;
  trial_.reset();
}

bool Experimenter::has_chosen_points() const {
  const CausalOptions& options = findings_.options;
  return !options.is_end_to_end && std::ranges::any_of(board_.points, [&](const ring::ProgressPoint& point) {
    return !chosen_point(point, options.points).empty();
  });
}

// Between experiments only, since reading binaries would disturb one. That is kept to a tenth of the time.
void Experimenter::learn_places(bool is_last) {
  PlaceBook& places = findings_.places;
  const int64_t start_ns = monotonic_ns();
  const bool is_due = start_ns >= next_naming_ns_ && places.unanswered_ns() >= kMillisecond;
  if (is_last ? places.unanswered_ns() != 0 : is_due) {
    places.name_frames(files_);
    next_naming_ns_ = start_ns + 10 * (monotonic_ns() - start_ns);
    published_ = places.publish(board_.places, published_);
  }
  counted_ns_.resize(places.end());
  for (ring::PlaceId id = ring::kFirstPlace; id < places.end(); ++id) {
    const uint64_t total = std::min<uint64_t>(board_.place_ns[id], INT64_MAX >> 16);
    places.add_time(id, static_cast<int64_t>(total - std::exchange(counted_ns_[id], total)));
  }
  findings_.refusal = findings_.result.admit(places);
}

std::optional<Error> Experimenter::finish(const ProgramEnd& end) {
  is_finished_ = true;
  if (findings_.is_end_to_end) {
    finish_whole_run(end);
  } else if (trial_) {
    trial_->watch_points(findings_.options.points);
    if (trial_->measured_visits() >= kEnoughVisits) end_trial();
  }
  trial_.reset();
  findings_.has_points |= has_chosen_points();
  if (findings_.first_run_ns == 0)
    findings_.first_run_ns = end.monotonic_ns - recording_.clock().start_monotonic_ns();
  learn_places(true);

  std::optional<Error> reason = obstacle(end);
  format::Batch last;
  last.facts = findings_.result.facts();
  last.facts.push_back({fmt::format("{}{:06}", format::causal::fact::kRunPrefix, numbers_.run),
                        reason ? fmt::format("{}. {}", reason->what(), reason->remedy()) : ""});
  last.facts.push_back({fmt::format("{}{:06}", format::causal::fact::kCautionPrefix, numbers_.run),
                        reason ? "" : cautions(end)});
  if (const uint64_t dropped = board_.dropped_visits) {
    last.losses.push_back({"causal",
                           fmt::format("there is room for only {} progress points", ring::Board::kMostPoints),
                           "Give them fixed names.", dropped});
  }
  if (given_up_count_ != 0) {
    last.losses.push_back(
        {"causal", "an experiment was given up, as it held the program up for many times its usual length",
         "Leave the highest values out of --speedups.", given_up_count_});
  }
  recording_.store().write_own(std::move(last));
  file_.remove();
  return reason;
}

void Experimenter::finish_whole_run(const ProgramEnd& end) {
  if (!trial_ || end.wait_status != 0 || end.was_told_to_stop) return;
  recording_.store().write_own(trial_->finish_with_run(findings_.places, numbers_, end.monotonic_ns));
  findings_.schedule.count(trial_->experiment());
}

std::optional<Error> Experimenter::obstacle(const ProgramEnd& end) const {
  const CausalOptions& options = findings_.options;
  if (end.wait_status != 0 && !findings_.has_points && !end.was_told_to_stop) {
    return Error("The command failed, so its last run does not count and it was not run again",
                 "Have it exit with 0, or give it a progress point.");
  }
  if (findings_.schedule.candidates().empty()) return lack_of_places();
  if (!findings_.has_points && !options.points.is_empty()) {
    return Error("--point matches no progress point that the program reached",
                 "Check its spelling, or leave it out.");
  }
  if (!findings_.has_points) return std::nullopt;
  if (std::optional<Error> fault = lack_of_pairs(board_, options.points)) return fault;
  if (trial_count_ != 0) return std::nullopt;
  return Error(fmt::format("The run ended before an experiment did: one needs {} and {} visits of a progress "
                           "point",
                           human_duration(options.experiment_ns), kEnoughVisits + 1),
               "Make the run longer, reach the point more often, shorten --experiment, or add --end-to-end.");
}

std::string Experimenter::cautions(const ProgramEnd& end) const {
  if (!findings_.has_points) return thread_cautions(board_);
  const int64_t run_ns = end.monotonic_ns - recording_.clock().start_monotonic_ns();
  return point_cautions(board_, findings_.options.points, coverage_, run_ns) + thread_cautions(board_);
}

Error Experimenter::lack_of_places() const {
  const ScopeOptions& scope = findings_.options.scope;
  if (board_.sampled_ns == 0) {
    return {"The command gave no sample that could take part",
            "Give it more work. A static or setuid program cannot take part at all."};
  }
  if (findings_.places.has_met_no_lines())
    return {"The code in scope has no line numbers", "Compile it with -g, or leave out --by line."};
  if (is_narrowed(scope)) {
    return {fmt::format("The scope ({}) matches nothing that was sampled", scope_text(scope)),
            near_names_text(scope, findings_.places.functions_met()) +
                "The flat view of this recording lists the functions that were."};
  }
  return {"All the samples were in the system's libraries, which are out of scope unless they are named",
          "Name one with --module, or give --function."};
}

}  // namespace wavelens::record
