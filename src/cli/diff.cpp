#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>

#include "analysis/diff/output.hpp"
#include "analysis/render/wording.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/compared_runs.hpp"
#include "cli/output.hpp"
#include "cli/reading.hpp"
#include "format/metrics.hpp"

namespace wavelens::cli {
namespace {

namespace diff = analysis::diff;
using diff::kAfter;
using diff::kBefore;
using Operands = std::array<std::vector<std::string>, 2>;

constexpr int kExitTripped = 3;

constexpr const char* kDiffFooter =
    R"(Each side is a recording, another profiler's file or folder, or a folder of
recordings. Repeated runs may also be listed, with 'vs' between the sides.
The exit status is 3 if --fail-above trips.

Examples:
  wavelens diff old.wl new.wl
  wavelens diff old-*.wl vs new-*.wl --fail-above 10 --format markdown
  wavelens diff old/ new/ --fail-above 5 --kernel attention
  wavelens diff 4-ranks.wl 64-ranks.wl --scaling strong
  wavelens view new.wl --baseline old.wl
)";

Operands sides_from(const std::vector<std::string>& words) {
  const auto divider = std::ranges::find(words, "vs");
  const auto split = divider != words.end() ? divider : words.begin() + (words.size() == 2 ? 1 : 0);
  const auto second = divider != words.end() ? divider + 1 : split;
  if (split == words.begin() || second == words.end() || std::ranges::count(words, "vs") > 1) {
    throw UsageError("diff needs a run from before and one from after",
                     "Give two, or several with 'vs' between the sides: a1.wl a2.wl vs b1.wl b2.wl");
  }
  return {runs_in({words.begin(), split}), runs_in({second, words.end()})};
}

// What a careless pattern names twice would outvote the other runs, or hide a change.
struct Repeats {
  std::vector<std::string> within_side;
  std::vector<std::string> on_both_sides;
};

Repeats drop_repeats_within_sides(Operands& operands) {
  Repeats repeats;
  std::array<std::set<std::filesystem::path>, 2> seen;
  for (const diff::Side side : {kBefore, kAfter}) {
    std::vector<std::string> kept;
    for (const std::string& operand : operands[side]) {
      std::error_code absent;
      const std::filesystem::path path = std::filesystem::canonical(operand, absent);
      const bool is_repeat = !absent && !seen[side].insert(path).second;
      (is_repeat ? repeats.within_side : kept).push_back(operand);
      if (!is_repeat && side == kAfter && seen[kBefore].contains(path))
        repeats.on_both_sides.push_back(operand);
    }
    operands[side] = std::move(kept);
  }
  return repeats;
}

// To compare runs with the very same ones is a way to try the gate. Any other overlap is a mistake.
void check_sides_are_apart(const Operands& operands, const Repeats& repeats) {
  const size_t shared = repeats.on_both_sides.size();
  if (shared == 0 || (shared == operands[kBefore].size() && shared == operands[kAfter].size())) return;
  throw UsageError(fmt::format("{} is on both sides, which would hide a change from --fail-above",
                               shell_quoted(repeats.on_both_sides[0])),
                   "Check what the patterns match, and give each run to one side.");
}

void warn_of(const std::vector<std::string>& runs, std::string_view fault, std::vector<std::string>& doubts) {
  if (runs.empty()) return;
  const std::string others = runs.size() == 1 ? "" : fmt::format(" So it is with {} more.", runs.size() - 1);
  doubts.push_back(fmt::format("{} is {}.{}", printable(runs[0]), fault, others));
}

std::optional<diff::Gate> gate_from(const Arguments& arguments) {
  const std::optional<double> limit = arguments.number("fail-above", 0, 1e9);
  for (const char* name : {"region", "kernel"}) {
    if (!limit && arguments.has(name) && !arguments.origins.contains(name))
      throw UsageError(fmt::format("--{} says what --fail-above compares", name),
                       "Add --fail-above 10, for one.");
    if (arguments.value(name) == "") arguments.refuse(name, "Give a name.");
  }
  if (!limit) return std::nullopt;
  if (arguments.has("region") && arguments.has("kernel"))
    throw UsageError("--fail-above compares a region or a kernel, and not both", "Run diff once for each.");
  return diff::Gate{{arguments.value("metric").value_or(""), arguments.value("region").value_or(""),
                     arguments.value("kernel").value_or("")},
                    *limit};
}

std::optional<diff::Scaling> scaling_from(const Arguments& arguments, const diff::Sides& sides) {
  const bool is_weak = arguments.value("scaling") == "weak";
  if (!arguments.has("scaling")) return std::nullopt;
  if (!arguments.has("sizes")) return diff::find_scaling(sides, is_weak);
  diff::Scaling scaling{is_weak, {}, "worker"};
  char rest = 0;
  if (std::sscanf(arguments.value("sizes")->c_str(), "%lf,%lf%c", &scaling.sizes[kBefore],
                  &scaling.sizes[kAfter], &rest) != 2 ||
      !std::ranges::all_of(scaling.sizes, [](double size) { return size > 0 && std::isfinite(size); }))
    arguments.refuse("sizes", "Give two numbers above 0, as in 4,16.");
  return scaling;
}

diff::ListRequest request_from(const Arguments& arguments, bool is_for_people) {
  diff::ListRequest request{.is_inclusive = arguments.value("sort") == "inclusive"};
  const auto* only = std::ranges::find(diff::kListNames, arguments.value("list").value_or(""));
  if (only != std::end(diff::kListNames)) request.only = *only;
  request.has_noise = !is_for_people || arguments.has("all");
  if (!request.has_noise) request.most_rows = request.only.empty() ? 10 : 40;
  if (const std::optional<double> rows = arguments.number("limit", 1, 1e9))
    request.most_rows = static_cast<size_t>(*rows);
  return request;
}

// The gate's metric may be a kernel's counter or the run's length, which have no call paths.
std::string metric_of_lists(const Arguments& arguments, const model::Run& first) {
  const std::string asked = arguments.value("metric").value_or("");
  const bool is_only_for_gate =
      arguments.has("fail-above") && (arguments.has("kernel") || asked == format::metric::kWallTime);
  return asked.empty() || is_only_for_gate ? analysis::default_metric(first) : asked;
}

// Repeated runs mostly have the same, which are told once.
void tell_new_losses(const model::Run& run, const std::string& path, std::set<std::string>& told) {
  constexpr size_t kMostTold = 10;
  for (const format::Loss& loss : run.notable_losses()) {
    if (told.size() < kMostTold && told.insert(loss.reason).second)
      tell(fmt::format("not measured in {}: {}", shell_quoted(path), analysis::render::loss_text(loss)),
           loss.remedy);
  }
}

void add_run(const model::Run& run, const std::string& path, diff::Side side, const Arguments& arguments,
             diff::Sides& sides, std::optional<diff::Gate>& gate) {
  const std::string metric =
      sides[kBefore].empty() ? metric_of_lists(arguments, run) : sides[kBefore][0].metric.name;
  try {
    const analysis::Selection selection(run, filter_from(arguments));
    sides[side].push_back(diff::make_digest(selection, metric, path));
    if (arguments.has("scaling")) diff::count_workers(selection, sides[side].back());
    if (!gate) return;
    const diff::GateReading reading = diff::read_gate(selection, gate->subject);
    gate->readings[side].push_back(reading.value);
    gate->starts[side].push_back(run.number_fact(format::fact::kStartUnixNs).value_or(0));
    gate->unit = reading.unit;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", shell_quoted(path), error.what()), error.remedy());
  }
}

// A run that broke off early would pass any gate.
void check_endings_agree(const diff::Sides& sides) {
  const diff::Digest& first = sides[kBefore][0];
  for (const std::vector<diff::Digest>& side : sides) {
    for (const diff::Digest& run : side) {
      if (run.ending == first.ending) continue;
      const diff::Digest& odd = run.ending.empty() ? first : run;
      throw Error(fmt::format("{} ended with {}, unlike {}", shell_quoted(odd.title), odd.ending,
                              shell_quoted((&odd == &first ? run : first).title)),
                  "--fail-above compares only runs that ended alike. Record it again.");
    }
  }
}

int run_diff(const Arguments& arguments) {
  const std::string format = arguments.value("format").value_or("text");
  Operands operands = sides_from(arguments.operands);
  const Repeats repeats = drop_repeats_within_sides(operands);
  const diff::ListRequest request = request_from(arguments, format == "text" || format == "markdown");
  if (arguments.has("sizes") && !arguments.has("scaling"))
    throw UsageError("--sizes is for --scaling", "Add --scaling strong or --scaling weak.");
  std::optional<diff::Gate> gate = gate_from(arguments);
  if (gate) check_sides_are_apart(operands, repeats);
  diff::Sides sides;
  std::set<std::string> told;
  for (const diff::Side side : {kBefore, kAfter}) {
    for (const std::string& path : operands[side]) {
      const model::Run run = open_run(source_from({path}).recording, arguments);
      tell_new_losses(run, path, told);
      add_run(run, path, side, arguments, sides, gate);
    }
  }
  if (gate) check_endings_agree(sides);
  const std::optional<diff::Scaling> scaling = scaling_from(arguments, sides);
  diff::Result result = diff::make_result(std::move(sides), request, scaling);
  if (gate) result.gate = {*gate, diff::outcome_of(*gate)};
  warn_of(repeats.within_side, "named twice, and counts once", result.doubts);
  warn_of(repeats.on_both_sides, "on both sides", result.doubts);

  const bool is_tripped = result.gate && result.gate->outcome.is_tripped;
  if (is_tripped) std::signal(SIGPIPE, SIG_IGN);  // the status matters more than the rest of the text
  try {
    Output output;
    const analysis::Sink sink = [&](std::string_view text) { output.write(text); };
    if (format == "text") sink(diff::plain_text(result, style_of(STDOUT_FILENO)));
    if (format == "markdown") sink(diff::markdown(result));
    if (format == "csv") diff::write_csv(result, sink);
    if (format == "json") diff::write_json(result, sink);
    output.finish();
  } catch (const OutputClosed&) {
    if (!is_tripped) throw;
  }
  for (const std::string& doubt : result.doubts) {
    if (format == "csv") tell(doubt);
  }
  if (is_tripped && (format != "text" || isatty(STDOUT_FILENO) == 0))
    tell("the gate " + diff::gate_text(*result.gate));
  return is_tripped ? kExitTripped : kExitSuccess;
}

}  // namespace

Command diff_command() {
  Option format = format_option();
  format.choices.emplace_back("markdown");
  std::vector<Option> options = {
      metric_option(),
      {"list", 0, "WHAT", "Show only this list", {std::begin(diff::kListNames), std::end(diff::kListNames)}},
      format,
      {"sort", 0, "VALUE", "Which value to compare (default: exclusive)", {"exclusive", "inclusive"}},
      {"limit", 0, "ROWS", "Show only this many rows of each list"},
      {"all", 0, "", "Show every row, also those within noise"},
      {"fail-above", 0, "PERCENT", "Exit with 3 if wall time, or else --metric, rose\nby more than this"},
      {"region", 0, "NAME", "Have --fail-above compare this region"},
      {"kernel", 0, "NAME", "Or this kernel. --metric may then be its counter"},
      {"scaling", 0, "KIND", "Show what was lost by going to a larger size", {"strong", "weak"}},
      {"sizes", 0, "BEFORE,AFTER", "Those sizes (default: the ranks, or the threads)"},
      python_internals_option(),
      no_align_option(),
  };
  for (Option& option : filter_options()) options.push_back(std::move(option));
  return {"diff",
          "Compare runs, and fail if one got slower",
          "BEFORE... [vs] AFTER...",
          kAnyNumberOfOperands,
          false,
          options,
          kDiffFooter,
          run_diff};
}

}  // namespace wavelens::cli
