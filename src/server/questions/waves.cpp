#include "server/questions/waves.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/waves/code_costs.hpp"
#include "analysis/waves/loops.hpp"
#include "analysis/waves/series.hpp"
#include "base/error.hpp"

namespace wavelens::server {
namespace {

namespace waves = analysis::waves;
using analysis::Selection;
using waves::Wave;
using waves::WaveTrace;

constexpr size_t kMostWaves = 100'000;
constexpr size_t kMostValues = 30'000;
constexpr int64_t kMostStepsOfGroup = 400'000;

// The question's, or else the first.
uint32_t dispatch_of(const WaveTrace& trace, const Question& question) {
  for (const uint32_t dispatch : trace.dispatches()) {
    if (question.optional_number("dispatch").value_or(dispatch) == dispatch) return dispatch;
  }
  throw UsageError("there is no such thread trace", "Choose one from the list.");
}

// The filter's part of one dispatch. Empty if there is none.
std::optional<Selection> within(const model::Run& run, uint32_t dispatch, analysis::Filter filter = {}) {
  const Selection chosen(run, filter);
  filter.tracks.clear();
  for (model::TrackId id = 0; id < run.tracks.size(); ++id) {
    if (run.tracks[id].is_of_process() && run.tracks[id].process == dispatch && chosen.has_track(id))
      filter.tracks.push_back(id);
  }
  return filter.tracks.empty() ? std::nullopt : std::optional(Selection(run, std::move(filter)));
}

Selection whole(const model::Run& run, uint32_t dispatch) {
  return within(run, dispatch).value();
}

// The traced waves whose steps are sent together: those of one compute unit, as many as a page can draw.
std::vector<std::vector<Wave>> groups_of(const WaveTrace& trace) {
  std::vector<Wave> traced;
  std::ranges::copy_if(trace.waves(), std::back_inserter(traced),
                       [](const Wave& wave) { return wave.steps.has_value(); });
  const auto unit_of = [](const Wave& wave) { return std::tuple(wave.dispatch, wave.engine, wave.unit); };
  std::ranges::stable_sort(traced, {},
                           [&](const Wave& wave) { return std::pair(unit_of(wave), wave.begin); });
  std::vector<std::vector<Wave>> groups;
  int64_t steps = 0;
  for (const Wave& wave : traced) {
    model::add_to(steps, *wave.steps);
    if (groups.empty() || unit_of(groups.back().back()) != unit_of(wave) || steps > kMostStepsOfGroup) {
      groups.emplace_back();
      steps = *wave.steps;
    }
    groups.back().push_back(wave);
  }
  return groups;
}

void write_series(const waves::Series& exact, Json& json) {
  const waves::Series series = exact.thinned(kMostValues);
  json.field("name", series.name);
  json.field("unit", series.unit);
  json.list("times", series.times);
  json.list("values", series.values,
            [&](double value) { json.value(std::isfinite(value) ? std::optional(value) : std::nullopt); });
}

void write_wave_list(const WaveTrace& trace, uint32_t dispatch, Json& json) {
  std::map<int64_t, size_t> groups;
  size_t next_group = 0;
  for (const std::vector<Wave>& group : groups_of(trace)) {
    for (const Wave& wave : group) groups[wave.number] = next_group;
    ++next_group;
  }
  std::vector<std::string_view> kernels;
  size_t count = 0;
  size_t left_out = 0;
  json.list("waves", trace.waves(), [&](const Wave& wave) {
    if (wave.dispatch != dispatch) return;
    if (++count > kMostWaves && !wave.steps) return static_cast<void>(++left_out);
    const auto kernel = std::ranges::find(kernels, trace.run().strings[wave.kernel]) - kernels.begin();
    if (kernel == std::ssize(kernels)) kernels.push_back(trace.run().strings[wave.kernel]);
    json.tuple(wave.number, kernel, wave.begin, wave.end, wave.engine, wave.unit, wave.simd, wave.slot,
               wave.steps ? std::optional(groups[wave.number]) : std::nullopt);
  });
  json.list("kernels", kernels);
  json.field("waves_left_out", left_out);
}

void write_line(const WaveTrace& trace, uint32_t id, Json& json) {
  const model::Run& run = trace.run();
  const waves::Line& line = trace.lines()[id];
  json.tuple(id, line.address, run.strings[line.text], run.function_of(line.kernel), [&] {
    json.array([&] {
      for (model::StackId stack = line.stack; stack != 0; stack = run.paths.nodes[stack].parent) {
        const model::Frame& frame = run.paths.frames[run.paths.nodes[stack].frame];
        if (frame.file != 0) json.tuple(run.strings[frame.file], frame.line);
      }
    });
  });
}

void write_steps(std::vector<waves::Step>& steps, std::vector<waves::Stretch>& states, Json& json) {
  std::ranges::sort(steps, {}, &waves::Step::index);
  std::ranges::sort(states, {}, &waves::Stretch::time);
  json.list("steps", steps, [&](const waves::Step& step) {
    json.tuple(step.time, step.latency, step.stall, step.idle, step.line, static_cast<int>(step.pipe),
               step.awaited_at);
  });
  json.list("states", states, [&](const waves::Stretch& stretch) {
    json.tuple(stretch.time, stretch.duration, static_cast<int>(stretch.state));
  });
  json.objects("loops", loops_in(steps), [&](const waves::Loop& loop) {
    json.field("header", loop.header);
    json.list("iterations", loop.iterations, [&](const auto& each) { json.tuple(each.first, each.end); });
  });
}

}  // namespace

void write_waves(const Snapshot& snapshot, const Question& question, Json& json) {
  const model::Run& run = snapshot.run;
  const WaveTrace trace(run);
  const uint32_t dispatch = dispatch_of(trace, question);
  const Selection selection = whole(run, dispatch);
  json.field("dispatch", dispatch);
  json.list("dispatches", trace.dispatches(),
            [&](uint32_t each) { json.tuple(each, run.processes[each].name); });

  json.list("pipes", format::waves::kPipeNames);
  write_wave_list(trace, dispatch, json);
  json.list("lines", listing_of(trace, costs_in(trace, selection)),
            [&](uint32_t id) { write_line(trace, id, json); });
  const waves::DispatchSeries series = wave_series(trace, selection).at(0);
  const auto write = [&](const waves::Series& each) { write_series(each, json); };
  json.field("cycles", [&] { json.tuple(series.cycles.first, series.cycles.second); });
  json.objects("states", series.states, write);
  json.objects("occupancy", series.kernels, write);
  json.objects("counters", counter_series(trace, selection, dispatch), write);
}

void write_wave_costs(const Snapshot& snapshot, const Question& question, Json& json) {
  const WaveTrace trace(snapshot.run);
  const std::optional<Selection> selection =
      within(snapshot.run, dispatch_of(trace, question), question.filter(snapshot.run));
  const waves::CodeCosts costs = selection ? costs_in(trace, *selection) : waves::CodeCosts(trace);
  json.list("costs", costs.by_line, [&](const waves::Costs& line) {
    if (line.hits != 0)
      json.tuple(&line - costs.by_line.data(), line.hits, line.latency, line.stall, line.idle);
  });
  json.list("waits", costs.dependencies(),
            [&](const waves::Dependency& pair) { json.tuple(pair.operation, pair.wait); });
}

void write_wave_steps(const Snapshot& snapshot, const Question& question, Json& json) {
  const WaveTrace trace(snapshot.run);
  const std::vector<std::vector<Wave>> groups = groups_of(trace);
  const std::vector<Wave>& group = groups.at(question.number("group", 0, std::ssize(groups) - 1));
  const Selection selection = trace.selection_of(group);
  std::map<int64_t, std::pair<std::vector<waves::Step>, std::vector<waves::Stretch>>> by_wave;
  for (const Wave& wave : group) by_wave[wave.number];
  trace.for_each_step(selection, [&](const Wave& wave, const waves::Step& step) {
    if (const auto found = by_wave.find(wave.number); found != by_wave.end())
      found->second.first.push_back(step);
  });
  trace.for_each_stretch(selection, [&](const Wave& wave, const waves::Stretch& stretch) {
    if (const auto found = by_wave.find(wave.number); found != by_wave.end())
      found->second.second.push_back(stretch);
  });
  json.objects("waves", group, [&](const Wave& wave) {
    json.field("wave", wave.number);
    write_steps(by_wave[wave.number].first, by_wave[wave.number].second, json);
  });
}

void write_wave_formula(const Snapshot& snapshot, const Question& question, Json& json) {
  const WaveTrace trace(snapshot.run);
  const uint32_t dispatch = dispatch_of(trace, question);
  write_series(derived_series(std::string(question.text("formula")),
                              counter_series(trace, whole(snapshot.run, dispatch), dispatch)),
               json);
}

void embed_waves(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes) {
  const WaveTrace trace(snapshot.run);
  if (trace.waves().empty()) return;
  embedding.add({"waves"});
  for (const uint32_t dispatch : trace.dispatches()) {
    if (trace.dispatches().size() > 1) embedding.add(Question{"waves"}.with("dispatch", dispatch));
    embedding.add(Question{"wave_costs"}.with("dispatch", dispatch));
  }
  const size_t until_bytes = embedding.bytes() + budget_bytes;
  const int64_t count = std::ssize(groups_of(trace));
  for (int64_t group = 0; group < count; ++group) {
    if (embedding.bytes() >= until_bytes)
      return embedding.note(fmt::format("Only {} of {} groups of waves have their steps.", group, count));
    embedding.add(Question{"wave_steps"}.with("group", group));
  }
}

}  // namespace wavelens::server
