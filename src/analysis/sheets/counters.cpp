#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/counter_rules.hpp"
#include "analysis/render/wording.hpp"
#include "analysis/report.hpp"
#include "base/clock.hpp"
#include "base/text.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

constexpr size_t kTrendWidth = 14;

class Series {
 public:
  Series(Course course, model::TimeRange shown) : course_(course), shown_(shown) { trend_.fill(NAN); }

  void add(int64_t ts, double value) {
    if (!std::isfinite(value)) {
      if (not_finite++ == 0) first_not_finite_ts = ts;
      return;
    }
    if (count++ == 0) {
      last_ts = ts;
      first = last = value;
    }
    const double lapse = std::max(static_cast<double>(ts) - static_cast<double>(last_ts), 0.0);
    if (course_ != Course::kTotal) note(ts, ts, value);
    if (lapse > 0) {
      const double held = course_ == Course::kTotal  ? (value - last) * kSecond / lapse
                          : course_ == Course::kRate ? value
                                                     : last;
      note(last_ts, ts, held);
      area_ += held * lapse;
      time_ += lapse;
    }
    last_ts = std::max(last_ts, ts);
    last = value;
  }

  // A level that stays the same is seldom stored again.
  void hold_until(int64_t ts) {
    if (course_ != Course::kLevel || count == 0) return;
    add(ts, last);
    --count;
  }

  bool is_idle() const { return highest_ == 0 && lowest_ == 0 && not_finite == 0; }
  std::optional<double> latest() const { return known(last); }
  std::optional<double> rise() const { return known(is_total() ? last - first : NAN); }
  bool is_total() const { return course_ == Course::kTotal; }
  std::optional<double> lowest() const { return known(lowest_); }
  std::optional<double> highest() const { return known(highest_); }
  std::optional<double> mean() const { return known(time_ > 0 ? area_ / time_ : is_total() ? NAN : last); }

  // The highest value in each stretch of the run.
  std::string trend() const {
    constexpr std::string_view kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const double floor = std::fmin(lowest_, 0);
    std::string text;
    for (const double value : trend_) {
      const double height = (value - floor) / (highest_ - floor);
      text += std::isnan(value) ? " " : kBars[height > 0 ? std::lround(std::min(height, 1.0) * 7) : 0];
    }
    return text;
  }

  int64_t count = 0;
  int64_t last_ts = 0;
  double first = NAN;
  double last = NAN;
  int64_t not_finite = 0;  // values that are in none of the figures
  int64_t first_not_finite_ts = 0;

 private:
  static std::optional<double> known(double value) {
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  }

  size_t place_of(int64_t ts) const {
    const auto low = static_cast<double>(shown_.low);
    const double share =
        (static_cast<double>(ts) - low) / std::max(static_cast<double>(shown_.high) - low, 1.0);
    return static_cast<size_t>(std::clamp(share * kTrendWidth, 0.0, kTrendWidth - 1.0));
  }

  void note(int64_t from, int64_t to, double value) {
    lowest_ = std::fmin(lowest_, value);
    highest_ = std::fmax(highest_, value);
    for (size_t place = place_of(from); place <= place_of(to); ++place)
      trend_[place] = std::fmax(trend_[place], value);
  }

  Course course_;
  model::TimeRange shown_;
  double lowest_ = NAN;
  double highest_ = NAN;
  double area_ = 0;
  double time_ = 0;
  std::array<double, kTrendWidth> trend_{};
};

bool has_counters(const model::Run& run) {
  const std::vector<model::SegmentInfo>& infos = run.segments.infos();
  return std::any_of(infos.begin(), infos.end(),
                     [](const model::SegmentInfo& info) { return info.counter_count != 0; });
}

bool has_whole_device(const model::Run& run) {
  return std::any_of(run.tracks.begin(), run.tracks.end(), [](const model::Track& track) {
    return track.kind == model::TrackKind::kDevice && track.parent == model::kNoTrack;
  });
}

model::TimeRange shown_times(const Selection& selection) {
  model::TimeRange times;
  selection.for_each_counter([&](const model::Counter& counter) { times.include(counter.ts); });
  return times;
}

SheetRow row_of(const model::Run& run, model::TrackId id, const std::string& name, const Series& series) {
  const model::Track& track = run.tracks[id];
  const std::string unit = counter_unit(run, id, name);
  const std::string rate_unit = series.is_total() ? unit + "/s" : unit;
  return {{Datum::id(id, 0),
           name_of(track.kind),
           Datum::id(run.process_of(id).pid),
           track.name,
           name,
           unit,
           {series.count, "count"},
           Datum::real(series.lowest(), rate_unit),
           Datum::real(series.mean(), rate_unit),
           Datum::real(series.highest(), rate_unit),
           Datum::real(series.rise(), unit),
           Datum::real(series.latest(), unit),
           {series.not_finite, "count"},
           Datum::id(series.not_finite),
           series.count == 0 ? "" : series.trend()}};
}

using AllSeries = std::map<std::pair<model::TrackId, model::StringId>, Series>;

std::string not_finite_note(const model::Run& run, const AllSeries& all) {
  constexpr size_t kMostNamed = 5;
  std::string note;
  size_t found = 0;
  for (const auto& [key, series] : all) {
    if (series.not_finite == 0 || ++found > kMostNamed) continue;
    note += fmt::format("'{}' was NaN or infinite in {} of {}, first at {}. ",
                        printable(run.strings[key.second]), render::grouped(series.not_finite),
                        render::grouped(series.not_finite + series.count, "reading"),
                        human_duration(series.first_not_finite_ts));
  }
  if (found > kMostNamed)
    note += fmt::format("So it was with {}. ", counted(found - kMostNamed, "more counter"));
  return found == 0 ? "" : note + "The figures leave those readings out.";
}

Sheet counters_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  const model::TimeRange shown = shown_times(selection);
  AllSeries all;
  std::map<model::TrackId, model::TimeRange> lives;
  selection.for_each_counter([&](const model::Counter& counter) {
    const Course course = course_of(run.tracks[counter.track].kind, run.strings[counter.name]);
    all.try_emplace({counter.track, counter.name}, course, shown)
        .first->second.add(counter.ts, counter.value);
    lives[counter.track].include(counter.ts);
  });

  SheetList list{"rows",
                 "The longest-lived first",
                 {{"track"},
                  {"kind"},
                  {"pid", "PID", Kind::kNumber, 4},
                  {"source", "Of", Kind::kText, 1},
                  {"name", "Counter", Kind::kFunction},
                  {"unit"},
                  {"count"},
                  {"min", "Min", Kind::kNumber, 6},
                  {"mean", "Mean"},
                  {"max", "Max", Kind::kNumber, 2},
                  {"total", "Total", Kind::kNumber, 3},
                  {"last"},
                  {"not_finite"},
                  {"", "NaN or inf", Kind::kNumber, 2},
                  {"", "Over time", Kind::kText, 5}}};
  for (auto& [key, series] : all) {
    const model::TimeRange life = lives[key.first];
    series.hold_until(life.high);
    list.rows.push_back(row_of(run, key.first, std::string(run.strings[key.second]), series));
    if (!series.is_idle())
      list.rows.back().weight = model::saturating_sum(life.high, -std::max(life.low, -INT64_MAX));
  }

  Sheet sheet(run);
  sheet.heading = "Counters over time";
  sheet.note = not_finite_note(run, all);
  sheet.add_note(
      has_counters(run)
          ? fmt::format("100% of CPU is one processor. The machine's counters{} include all other programs.",
                        has_whole_device(run) ? ", and a GPU's with no PID," : "")
          : "There are no counters: the program was too short, or --no-counters was given.");
  sheet.lists = {std::move(list)};
  return sheet;
}

}  // namespace

const SheetView kCountersSheet{has_counters, counters_sheet};

}  // namespace wavelens::analysis
