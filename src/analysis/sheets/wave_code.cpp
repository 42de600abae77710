// What the instructions of a thread trace cost: summed by line of code, and one step after another.

#include <fmt/core.h>

#include "analysis/sheets/wave_lists.hpp"
#include "analysis/waves/code_costs.hpp"
#include "analysis/waves/loops.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using waves::CodeCosts;
using waves::Step;
using waves::WaveTrace;

// One wave, or one iteration in it.
struct Excerpt {
  Excerpt(const WaveTrace& trace, int64_t number, const WaveChoice& choice)
      : wave(trace.traced_wave(number)),
        steps(trace.steps_of(wave)),
        loops(loops_in(steps)),
        end(steps.size()) {
    title = fmt::format("wave {}, in {}", number, trace.run().tracks[wave.track].name);
    if (!choice.iteration) return;
    constexpr const char* kRemedy = "Without --iteration, --view wave-code lists its loops.";
    if (choice.loop > loops.size())
      throw UsageError(fmt::format("wave {} ran {}", number, counted(loops.size(), "loop")), kRemedy);
    const auto& iterations = loops[choice.loop - 1].iterations;
    if (*choice.iteration > iterations.size()) {
      throw UsageError(fmt::format("loop {} of wave {} has only {}", choice.loop, number,
                                   counted(iterations.size(), "iteration")),
                       kRemedy);
    }
    first = iterations[*choice.iteration - 1].first;
    end = iterations[*choice.iteration - 1].end;
    title = fmt::format("iteration {} of loop {} of {}", *choice.iteration, choice.loop, title);
  }

  bool has(const WaveTrace& trace, const Selection& selection, size_t i) const {
    const int64_t ts = steps[i].time - trace.cycle_at(wave.dispatch, 0);
    return i >= first && i < end && selection.has_track(wave.track) && selection.filter().time.contains(ts) &&
           selection.has_stack(trace.lines()[steps[i].line].stack);
  }

  const waves::Wave& wave;
  std::vector<Step> steps;
  std::vector<waves::Loop> loops;
  size_t first = 0;
  size_t end;
  std::string title;
};

Datum address_of(const WaveTrace& trace, uint32_t line) {
  const int64_t address = trace.lines()[line].address;
  return address < 0 ? Datum() : Datum(fmt::format("{:#x}", address));
}

Datum text_of(const WaveTrace& trace, uint32_t line) {
  return trace.run().strings[trace.lines()[line].text];
}

const model::Frame& frame_of(const WaveTrace& trace, uint32_t line) {
  const model::CallPaths& paths = trace.run().paths;
  return paths.frames[paths.nodes[trace.lines()[line].stack].frame];
}

Datum source_of(const WaveTrace& trace, uint32_t line) {
  const model::Frame& frame = frame_of(trace, line);
  return frame.file == 0
             ? Datum()
             : Datum(fmt::format("{}:{}", base_name(trace.run().strings[frame.file]), frame.line));
}

void add_cost_cells(std::vector<Datum>& cells, const waves::Costs& costs, const waves::Costs& total) {
  cells.insert(cells.end(), {{costs.hits, "count"},
                             {costs.latency, "count"},
                             Datum::share(costs.latency, total.latency),
                             {costs.stall, "count"},
                             {costs.idle, "count"}});
}

void add_cost_columns(SheetList& list) {
  list.columns.insert(list.columns.end(), {{"hits", "Hits"},
                                           {"latency", "Latency"},
                                           {"percent", "%"},
                                           {"stall", "Stall"},
                                           {"idle", "Idle", Kind::kNumber, 1}});
}

SheetList line_list(const WaveTrace& trace, const CodeCosts& costs, const Limits& limits) {
  const model::Run& run = trace.run();
  const bool is_whole = limits.rows == SIZE_MAX && limits.min_percent == 0;
  SheetList list{"rows",
                 is_whole ? "By instruction, in the order of the code" : "By instruction",
                 {{"address", "Address", Kind::kText}}};
  add_cost_columns(list);
  list.columns.insert(list.columns.end(), {{"text", "Instruction", Kind::kText},
                                           {"", "Source", Kind::kText, 2},
                                           {"file"},
                                           {"line"},
                                           {"kernel"},
                                           {"module"}});
  for (const uint32_t line : listing_of(trace, costs)) {
    const model::Frame& frame = frame_of(trace, line);
    std::vector<Datum> cells = {address_of(trace, line)};
    add_cost_cells(cells, costs.by_line[line], costs.total);
    cells.insert(cells.end(), {text_of(trace, line), source_of(trace, line), run.strings[frame.file],
                               Datum::id(frame.line), run.function_of(trace.lines()[line].kernel),
                               run.strings[trace.lines()[line].module]});
    list.rows.push_back({std::move(cells), costs.by_line[line].latency});
  }
  list.is_ranked = is_whole;
  return list;
}

SheetList wait_list(const WaveTrace& trace, const CodeCosts& costs) {
  SheetList list{"waits",
                 "Waits, with the latest memory operation that each blocks on",
                 {{"address", "Address", Kind::kText},
                  {"stall", "Stall"},
                  {"text", "Wait", Kind::kText},
                  {"operations", "Operations", Kind::kNumber, 1},
                  {"operation_address", "From", Kind::kText},
                  {"operation", "Operation", Kind::kText}}};
  std::map<uint32_t, std::vector<uint32_t>> by_wait;
  for (const waves::Dependency& pair : costs.dependencies()) by_wait[pair.wait].push_back(pair.operation);
  for (const auto& [wait, operations] : by_wait) {
    // The nearest above it, or else the last of the iteration before.
    const auto after = std::ranges::lower_bound(operations, wait);
    const uint32_t latest = after == operations.begin() ? operations.back() : *std::prev(after);
    const int64_t stall = costs.by_line[wait].stall;
    list.rows.push_back({{address_of(trace, wait),
                          {stall, "count"},
                          text_of(trace, wait),
                          {std::ssize(operations), "count"},
                          address_of(trace, latest),
                          text_of(trace, latest)},
                         stall});
  }
  return list;
}

SheetList pipe_list(const CodeCosts& costs) {
  SheetList list{"pipes", "By pipe", {{"pipe", "Pipe", Kind::kText}}};
  add_cost_columns(list);
  for (size_t pipe = 0; pipe < costs.by_pipe.size(); ++pipe) {
    if (costs.by_pipe[pipe].hits == 0) continue;
    SheetRow& row =
        list.rows.emplace_back(SheetRow{{format::waves::kPipeNames[pipe]}, costs.by_pipe[pipe].latency});
    add_cost_cells(row.cells, costs.by_pipe[pipe], costs.total);
  }
  return list;
}

SheetList loop_list(const WaveTrace& trace, const std::vector<waves::Loop>& loops) {
  SheetList list{"loops",
                 "The wave's loops",
                 {{"loop", "Loop"},
                  {"iterations", "Iterations"},
                  {"cycles", "Cycles"},
                  {"address", "Starts at", Kind::kText},
                  {"source", "Source", Kind::kText}}};
  for (const waves::Loop& loop : loops) {
    list.rows.push_back({{Datum::id(std::ssize(list.rows) + 1),
                          {std::ssize(loop.iterations), "count"},
                          {loop.cycles, "count"},
                          address_of(trace, loop.header),
                          source_of(trace, loop.header)},
                         loop.cycles});
  }
  return list;
}

CodeCosts costs_of(const WaveTrace& trace, const Selection& selection, const Excerpt& excerpt) {
  CodeCosts costs(trace);
  for (size_t i = 0; i < excerpt.end; ++i) {
    if (excerpt.has(trace, selection, i)) {
      costs.add(excerpt.wave, excerpt.steps[i]);
    } else {
      costs.add_earlier(excerpt.wave, excerpt.steps[i]);
    }
  }
  return costs;
}

Sheet wave_code_sheet(const Selection& selection, const ReportRequest& request) {
  const WaveTrace trace(selection.run());
  std::optional<Excerpt> excerpt;
  if (request.wave.number) excerpt.emplace(trace, *request.wave.number, request.wave);
  const CodeCosts costs = excerpt ? costs_of(trace, selection, *excerpt) : costs_in(trace, selection);
  Sheet sheet = wave_sheet(
      selection.run(), "Cycles of the instructions of " + (excerpt ? excerpt->title : "all traced waves"),
      "Latency includes the stall. Idle is the time before it in which the wave tried nothing.");
  if (costs.total.hits != 0) {
    sheet.fields = {{"hits", "Hits", {costs.total.hits, "count"}},
                    {"latency", "Latency", {costs.total.latency, "count"}},
                    {"stall", "Stall", {costs.total.stall, "count"}},
                    {"idle", "Idle", {costs.total.idle, "count"}}};
  }
  sheet.lists = {line_list(trace, costs, request.limits), wait_list(trace, costs), pipe_list(costs)};
  if (excerpt) sheet.lists.push_back(loop_list(trace, excerpt->loops));
  return sheet;
}

std::optional<int64_t> first_traced(const WaveTrace& trace, const Selection& selection) {
  for (const waves::Wave& wave : trace.waves()) {
    if (wave.steps && trace.has(selection, wave)) return wave.number;
  }
  return std::nullopt;
}

SheetRow step_row(const WaveTrace& trace, const Step& step) {
  return {{{step.index, ""},
           {step.time, ""},
           format::waves::kPipeNames[static_cast<size_t>(step.pipe)],
           {step.latency, "count"},
           {step.stall, "count"},
           {step.idle, "count"},
           Datum::id(step.awaited_at),
           address_of(trace, step.line),
           text_of(trace, step.line)}};
}

Sheet wave_steps_sheet(const Selection& selection, const ReportRequest& request) {
  const WaveTrace trace(selection.run());
  Sheet sheet = wave_sheet(selection.run(), "The steps of a wave",
                           "A memory operation is awaited at the step that blocks until it is over.");
  SheetList& list = sheet.lists.emplace_back(SheetList{"rows",
                                                       "In the order that they ran",
                                                       {{"step", "Step"},
                                                        {"cycle", "Cycle"},
                                                        {"pipe", "Pipe", Kind::kText},
                                                        {"latency", "Latency"},
                                                        {"stall", "Stall"},
                                                        {"idle", "Idle", Kind::kNumber, 2},
                                                        {"awaited_at", "Awaited at", Kind::kNumber, 1},
                                                        {"address", "Address", Kind::kText, 3},
                                                        {"text", "Instruction", Kind::kText}}});
  const std::optional<int64_t> number =
      request.wave.number ? request.wave.number : first_traced(trace, selection);
  if (!number) return sheet;
  const Excerpt excerpt(trace, *number, request.wave);
  sheet.heading = "The steps of " + excerpt.title;
  std::vector<Step> steps;
  for (size_t i = excerpt.first; i < excerpt.end; ++i) {
    if (excerpt.has(trace, selection, i)) steps.push_back(excerpt.steps[i]);
  }
  const size_t count = steps.size();
  make_rows_lazily(list, count, request.limits,
                   [trace, all = std::move(steps)](size_t index) { return step_row(trace, all[index]); });
  return sheet;
}

bool has_steps(const model::Run& run) {
  return waves::has_waves(run) && run.has_spans(format::waves::kInstruction);
}

}  // namespace

const SheetView kWaveCodeSheet{has_steps, wave_code_sheet};
const SheetView kWaveStepsSheet{has_steps, wave_steps_sheet};

}  // namespace wavelens::analysis
