#include "analysis/explain/rules/inquiry.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/render/short_name.hpp"
#include "analysis/render/wording.hpp"
#include "base/text.hpp"
#include "format/machine_facts.hpp"

namespace wavelens::analysis::explain {
namespace {

int64_t whole(double number) {
  return std::llround(std::clamp(number, -1e18, 1e18));
}

// Less than some twenty samples can be chance. A trace's times are exact.
double least_saving(const model::Run& run) {
  if (run.is_imported()) return 0.2 * kMillisecond;
  const int64_t rate = std::clamp<int64_t>(run.number_fact(format::fact::kRateHz).value_or(1000), 1, 1000);
  return 20.0 * kSecond / static_cast<double>(rate);
}

}  // namespace

Inquiry::Inquiry(const Study& of_study, Explanation& into)
    : study(of_study), run(study.run), places(study.places), result(into) {
  double start_up = 0;
  study.for_each_step([&](const Step& step) {
    const Thread* thread = study.thread_of(step.track);
    const Activity activity = thread == nullptr ? Activity() : activity_of(*thread, step);
    if (!activity.is_start_up) {
      path_by_state[static_cast<size_t>(step.state)] += length_of(step);
    } else if (thread->is_worker_of_loader()) {
      start_up_of_workers.add(step.stack, step.length());
    } else {
      start_up += length_of(step);
    }
    if (thread != nullptr && !activity.is_start_up && step.stack != 0) path_[activity] += step.length();
  });
  // Around a replayed kernel, what nothing accounts for is the measuring too.
  const double known = std::accumulate(path_by_state.begin(), path_by_state.end() - 1, 0.0);
  if (study.events.is_serialised) start_up = length_of(study.extent) - known;
  length = length_of(study.extent) - start_up;
  if (study.events.is_serialised) {
    result.notes.push_back(fmt::format(
        "Measuring inside kernels and starting take {}, which no finding counts. For launches, waits and "
        "overlap, explain a recording without that measuring.",
        share(start_up)));
  } else if (start_up > length / 4 && start_up >= least_saving(run)) {
    result.notes.push_back(fmt::format(
        "Starting and ending take {}: loading, imports and setting runtimes up. No finding counts that.",
        share(start_up)));
  }
  if (const double unknown = path_by_state.back();
      !study.events.is_serialised && unknown > length / 3 && unknown >= least_saving(run)) {
    result.notes.push_back(fmt::format(
        "For {} of the critical path, nothing that was recorded tells what went on.", share(unknown)));
  }
}

bool Inquiry::is_long_enough() const {
  return length >= 2 * least_saving(run);
}

bool Inquiry::is_worth(double saving, double least_share) const {
  return saving >= least_share * length && saving >= least_saving(run);
}

bool Inquiry::has_any(std::string_view kind) const {
  return std::ranges::count(result.findings, kind, &Finding::kind) != 0;
}

Tally Inquiry::on_path(const ActivityTest& test) const {
  Tally tally;
  for (const auto& [activity, time] : path_) {
    if (test(activity)) tally.add(activity.stack, time);
  }
  return tally;
}

double Inquiry::overlap(const std::vector<const Thread*>& threads,
                        const std::function<bool(StackId)>& is_there) const {
  // A look at evenly spaced moments is exact enough, and costs the same for any length of run.
  constexpr int64_t kMoments = 8000;
  const int64_t step = study.extent.length() / kMoments + 1;
  std::vector<bool> is_taken(kMoments);
  double time = 0;
  for (const Thread* thread : threads) {
    const Interval life = thread->life.within(study.extent);
    for (int64_t moment = (life.start - study.extent.start) / step; life.length() > 0 && moment < kMoments;
         ++moment) {
      const int64_t ts = study.extent.start + moment * step;
      const auto piece = thread->first_after(ts);
      if (piece == thread->pieces.end()) break;
      if (piece->start > ts || !is_there(piece->stack) || !is_work(activity_of(*thread, *piece))) continue;
      time += is_taken[moment] ? static_cast<double>(step) : 0;
      is_taken[moment] = true;
    }
  }
  return time;
}

Volume Inquiry::volume_at(const std::map<StackId, Volume>& volumes, model::FunctionId function) const {
  Volume sum;
  for (const auto& [stack, volume] : volumes) {
    if (places.function_of(stack) == function) sum = {sum.calls + volume.calls, sum.bytes + volume.bytes};
  }
  return sum;
}

std::map<uint32_t, double> Inquiry::resident_peaks() const {
  std::map<uint32_t, double> peaks;
  for (const model::Counter& reading : study.events.counters) {
    if (run.strings[reading.name] != counter::kResident || !std::isfinite(reading.value)) continue;
    double& peak = peaks[run.tracks[reading.track].process];
    peak = std::max(peak, reading.value);
  }
  return peaks;
}

std::map<uint32_t, double> Inquiry::rises_of(std::string_view total) const {
  struct Range {
    double first = INFINITY;  // a total runs from the process's start
    double last = 0;
  };
  std::map<uint32_t, Range> ranges;
  for (const model::Counter& reading : study.events.counters) {
    if (run.strings[reading.name] != total || !std::isfinite(reading.value)) continue;
    Range& range = ranges[run.tracks[reading.track].process];
    range.last = std::max(range.last, reading.value);
    if (reading.ts >= study.window.start) range.first = std::min(range.first, reading.value);
  }
  std::map<uint32_t, double> rises;
  for (const auto& [process, range] : ranges) rises[process] = std::max(range.last - range.first, 0.0);
  return rises;
}

Change Inquiry::without(const ActivityTest& test, double share) const {
  Change change;
  for (const Thread& thread : study.threads) {
    for (const Piece& piece : thread.pieces) {
      const Activity activity = activity_of(thread, piece);
      if (!activity.is_start_up && test(activity)) change.cut(thread.track, piece, share);
    }
  }
  return change;
}

double Inquiry::share_of_recording(const std::function<bool(StackId)>& is_there) const {
  double all = 0;
  double ours = 0;
  for (const Thread& thread : study.threads) {
    for (const Piece& piece : thread.pieces) {
      if (!is_there(piece.stack)) continue;
      all += length_of(piece);
      ours += places.is_for(piece.stack, purpose::kIsProfiler) ? length_of(piece) : 0;
    }
  }
  return ours / std::max(all, 1.0);
}

std::optional<double> Inquiry::processors(const std::vector<const Thread*>& threads) const {
  const std::optional<int64_t> known = run.number_fact(format::fact::kProcessors);
  double running = 0;
  double runnable = 0;
  for (const Thread* thread : threads) {
    running += thread->cpu_time;
    runnable += thread->runnable_time;
  }
  if (runnable < running / 4 || study.extent.length() == 0)
    return known && *known > 0 ? std::optional(static_cast<double>(*known)) : std::nullopt;
  // Threads that queue for processors use all that they can get.
  constexpr int64_t kBins = 8;
  const int64_t width = study.extent.length() / kBins + 1;
  double used[kBins] = {};
  for (const Thread* thread : threads) {
    for (const Piece& piece : thread->pieces) {
      for (int64_t bin = 0; bin < kBins && piece.state == State::kRunning; ++bin) {
        const int64_t start = study.extent.start + bin * width;
        used[bin] += length_of(piece.within({start, start + width}));
      }
    }
  }
  const double peak = std::ceil(std::ranges::max(used) / static_cast<double>(width) - 0.25);
  // Getting only one is far more often the doing of other programs than the size of the machine.
  const double seen = std::max(peak, 2.0);
  return known && *known > 0 ? std::min(static_cast<double>(*known), seen) : seen;
}

// Waste can be removed whole, and useful work seldom can. So that must be far larger to go first.
bool Inquiry::gives_way(const Finding& hot_spot) const {
  if (!is_worth(static_cast<double>(hot_spot.saving))) return true;
  int64_t best = 0;
  for (const Finding& other : result.findings) {
    best = std::max(best, other.saving);
    if (places.function_of(other.stack) == places.function_of(hot_spot.stack) &&
        other.saving >= hot_spot.saving)
      return true;
  }
  return hot_spot.saving >= best && hot_spot.saving / 4 < best;
}

void Inquiry::report(Finding finding) {
  if (!is_worth(static_cast<double>(finding.saving))) return;
  if (finding.stack > model::kMissingStack && finding.function.empty()) {
    const model::FrameId frame = places.frame_of(finding.stack);
    finding.function = run.function_of(frame);
    finding.file = run.strings[run.paths.frames[frame].file];
    finding.line = run.paths.frames[frame].line;
  }
  result.findings.push_back(std::move(finding));
}

void Inquiry::ask(std::string question, std::string_view flag) {
  if (!run.is_imported()) result.open_questions.push_back({std::move(question), flag});
}

std::string Inquiry::name(StackId stack) const {
  return stack <= model::kMissingStack ? "unknown code"
                                       : function_text(run.function_of(places.frame_of(stack)));
}

std::string Inquiry::leaf_name(StackId stack) const {
  return function_text(run.function_of(run.paths.nodes[stack].frame));
}

std::string_view Inquiry::kernel(model::StringId work_name) const {
  return run.function_of(run.gpu_frames.at(work_name));
}

std::string Inquiry::share(double time) const {
  return fmt::format("{} ({:.0f}%)", time_text(time), 100 * time / std::max(length_of(study.extent), 1.0));
}

Cover cover_of(std::vector<Interval> times) {
  if (times.empty()) return {};
  if (!std::ranges::is_sorted(times, {}, &Interval::start)) std::ranges::sort(times, {}, &Interval::start);
  double covered = 0;
  int64_t until = times[0].start;
  for (const Interval& time : times) {
    covered += length_of({std::max(until, time.start), time.end});
    until = std::max(until, time.end);
  }
  return {length_of({times[0].start, until}), covered};
}

int most_alive(const std::vector<const Thread*>& threads) {
  constexpr int64_t kBlur = 4 * kMillisecond;
  std::vector<std::pair<int64_t, int>> changes;
  for (const Thread* thread : threads) {
    const int64_t start = thread->life.start + std::min(kBlur, thread->life.length() * 3 / 4);
    changes.insert(changes.end(), {{start, 1}, {thread->life.end, -1}});
  }
  std::ranges::sort(changes);
  int alive = 0;
  int most = 0;
  for (const auto& [ts, change] : changes) most = std::max(most, alive += change);
  return most;
}

std::string time_text(double ns) {
  return human_duration(whole(ns));
}

std::string count_text(double count) {
  return render::grouped(whole(count));
}

std::string bytes_text(double bytes) {
  return human_bytes(whole(std::max(bytes, 0.0)));
}

std::string function_text(std::string_view name) {
  constexpr size_t kWidth = 48;
  return render::short_name(printable(name), kWidth);
}

}  // namespace wavelens::analysis::explain
