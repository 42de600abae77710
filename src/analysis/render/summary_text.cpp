#include <fmt/core.h>

#include <cstring>

#include "analysis/coverage.hpp"
#include "analysis/explain/places.hpp"
#include "analysis/faults/incidents.hpp"
#include "analysis/parallel/ranks.hpp"
#include "analysis/render/findings_text.hpp"
#include "analysis/render/report_text.hpp"
#include "analysis/render/short_name.hpp"
#include "analysis/render/view_text.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis::render {
namespace {

namespace fact = format::fact;
using model::Run;

std::string command_text(const Run& run) {
  if (!run.fact(fact::kCommand).empty()) return printable(run.fact(fact::kCommand));
  return run.processes.empty() ? "unknown" : printable(run.processes[0].command);
}

std::string ending_text(const Run& run) {
  if (const std::optional<int64_t> code = run.number_fact(fact::kExitCode))
    return fmt::format("exit status {}", *code);
  const std::optional<int64_t> signal = run.number_fact(fact::kExitSignal);
  if (!signal && !run.fact(fact::kAttachedPid).empty())
    return "attached to pid " + printable(run.fact(fact::kAttachedPid));
  if (!signal) return "its end was not recorded";
  return fmt::format("killed by signal {} ({})", *signal, strsignal(static_cast<int>(*signal)));
}

std::string wall_text(const Run& run) {
  const std::optional<int64_t> wall = run.number_fact(fact::kWallNs);
  return wall ? human_duration(*wall) : "at least " + human_duration(run.last_event_ns);
}

std::string cpu_text(const Report& report, const Summary& summary) {
  std::string text = human_duration(summary.cpu_time) + " sampled";
  const std::optional<int64_t> user = report.run.number_fact(fact::kUserNs);
  const std::optional<int64_t> system = report.run.number_fact(fact::kSystemNs);
  if (!user || !system) return text;
  const bool is_whole = filter_text(report.request.filter).empty() && Coverage(report.run).extent().empty();
  return text + fmt::format("; the kernel counted {}{} ({} user, {} system)",
                            human_duration(model::saturating_sum(*user, *system)), is_whole ? "" : " in all",
                            human_duration(*user), human_duration(*system));
}

std::string sampling_text(const Run& run, const Summary& summary) {
  std::string text = grouped(summary.cpu_samples);
  const std::optional<int64_t> rate = run.number_fact(fact::kRateHz);
  if (rate && run.fact(fact::kSampler) != format::sampler::kProc)  // which is read at a pace of its own
    text += fmt::format(", asked for at {} Hz", grouped(*rate));
  if (!run.fact(fact::kSampler).empty()) text += ", from " + printable(run.fact(fact::kSampler));
  return text;
}

std::string threads_count_text(const Summary& summary) {
  return grouped(summary.threads, "thread") + " in " + grouped(summary.processes, "process", "processes");
}

// Empty if it is no job.
std::string ranks_text(const Run& run) {
  const Ranks ranks(run);
  if (ranks.size() == 0) return "";
  std::string text = grouped(static_cast<int64_t>(ranks.size()));
  if (ranks.job_count() > 1) text += " in " + grouped(static_cast<int64_t>(ranks.job_count()), "job");
  if (run.has_messages()) {
    text += fmt::format(", with {} and {}", grouped(run.number_fact(fact::kMessages).value_or(0), "message"),
                        grouped(run.number_fact(fact::kCollectives).value_or(0), "collective"));
  }
  if (const std::optional<int64_t> shift = run.number_fact(fact::kLargestShiftNs))
    text += "; clocks were moved by up to " + human_duration(*shift);
  return text;
}

// With a space before it.
std::string place_text(const Run& run) {
  if (const std::optional<int64_t> count = run.number_fact(fact::kHostCount))
    return " on " + grouped(*count, "machine");
  return run.fact(fact::kHost).empty() ? "" : " on " + printable(run.fact(fact::kHost));
}

std::string gpu_text(const KernelsView& gpu) {
  return human_duration(gpu.total) + " in " + grouped(gpu.events, "kernel or copy", "kernels and copies");
}

// Empty unless functions were traced.
std::string calls_text(const Run& run, const CallCounts& calls) {
  if (!has_function_calls(run)) return "";
  const std::string untimed =
      calls.untimed == 0 ? "" : fmt::format(", {} of them only counted", grouped(calls.untimed));
  return fmt::format("{} traced{}; see --view calls", grouped(calls.all()), untimed);
}

// Empty if waiting was not measured.
std::string division_text(const Summary& summary) {
  if (summary.wait_time < 0) return "";
  const int64_t wall = model::saturating_sum(summary.program_cpu_time,
                                             model::saturating_sum(summary.wait_time, summary.runnable_time));
  const auto share = [&](int64_t part) { return part == 0 ? "0%" : share_text(part, wall); };
  return fmt::format(
      "{}{}: {} on a CPU, {} waiting{}, {} runnable", human_duration(wall),
      summary.threads > 1 ? " in all threads" : "", share(summary.program_cpu_time), share(summary.wait_time),
      summary.gil_wait_time > 0 ? fmt::format(" ({} for the GIL)", share(summary.gil_wait_time)) : "",
      share(summary.runnable_time));
}

std::string sheets_with_data(const Run& run) {
  std::string names;
  for (const View& view : all_views()) {
    const bool is_of_any_run = view.sheet == &kFindingsSheet || view.sheet == &kCriticalPathSheet;
    if (view.sheet != nullptr && !is_of_any_run && view.sheet->has_data(run))
      names.append(names.empty() ? "" : ", ").append(view.name);
  }
  return names;
}

std::string facts_text(const Report& report, const Summary& summary, const Style& style) {
  constexpr size_t kMostCommandLines = 3;
  auto facts = summary_facts(report, summary);
  facts[0].second = cut_end(facts[0].second, kMostCommandLines * (style.width - 15));
  std::string text;
  for (const auto& [label, value] : facts) text += wrapped(fmt::format("{:<11}", label), value, style.width);
  return text;
}

// With a space before it. Empty if it has no stack.
std::string fault_place_text(const Run& run, const Incident& incident, const Style& style) {
  if (incident.entries.empty() || incident.entries[0].stack == 0) return "";
  const model::FrameId id = explain::Places(run).frame_of(incident.entries[0].stack);
  const model::Frame& frame = run.paths.frames[id];
  std::string function = " in " + short_name(printable(run.function_of(id)), style.width / 2);
  if (frame.line == 0) return function;
  return fmt::format("{} ({}:{})", function, printable(base_name(run.strings[frame.file])), frame.line);
}

// A crash matters more than any saving, so it comes before the findings. Empty if there was none.
std::string fault_lead(const Report& report, const std::string& indent, const Style& style) {
  const Run& run = report.run;
  if (!has_faults(run)) return "";
  const std::vector<Incident> incidents = find_incidents({run, report.request.filter});
  if (incidents.empty()) return "";
  const std::string who = printable(who_text(run, incidents[0].processes));
  const std::string where = fault_place_text(run, incidents[0], style) + (who.empty() ? "" : " of " + who);
  std::string text = printable(incident_title(incidents[0])) + (where.empty() ? "" : "," + where);
  if (incidents.size() > 1) text += fmt::format("; and {} more", grouped(std::ssize(incidents) - 1));
  return wrapped(indent, text, style.width);
}

std::string excerpt_text(const explain::Explanation& explanation) {
  return explanation.is_excerpt ? ", going by " + extent_text(explanation) : "";
}

std::string recorded_text(const Run& run) {
  const Coverage coverage(run);
  if (coverage.window_ns) return coverage.extent();
  return coverage.extent().empty() ? wall_text(run) : wall_text(run) + ", but " + coverage.extent();
}

std::string brief_losses(const Run& run) {
  constexpr size_t kMostLosses = 3;
  const std::vector<format::Loss> losses = run.notable_losses();
  std::string text;
  for (size_t i = 0; i < std::min(losses.size(), kMostLosses); ++i) {
    text += fmt::format("  Not measured: {}. {}\n", loss_text(losses[i]), printable(losses[i].remedy));
  }
  if (losses.size() <= kMostLosses) return text;
  return text + fmt::format("  The report lists {}.\n",
                            counted(losses.size() - kMostLosses, "more loss", "more losses"));
}

using Facts = std::vector<std::pair<std::string_view, std::string>>;

// Only what the files said: they tell nothing of how the program ended, and often nothing of its CPU time.
Facts imported_facts(const Report& report, const Summary& summary) {
  const Run& run = report.run;
  Facts facts = {{"Read", printable(run.fact(fact::kImportedFrom))},
                 {"Command", printable(run.fact(fact::kCommand))},
                 {"Covers", run.last_event_ns > 0 ? human_duration(run.last_event_ns) : ""},
                 {"Only", filter_text(report.request.filter)},
                 {"Threads", summary.threads > 0 ? threads_count_text(summary) : ""},
                 {"CPU time", summary.cpu_samples > 0 ? human_duration(summary.cpu_time) : ""},
                 {"GPU time", summary.gpu.events > 0 ? gpu_text(summary.gpu) : ""},
                 {"Calls", calls_text(run, summary.calls)}};
  std::erase_if(facts, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [key, note] : run.facts) {
    if (key.starts_with(fact::kImportNotePrefix)) facts.emplace_back("Note", printable(note));
  }
  return facts;
}

}  // namespace

std::vector<std::pair<std::string_view, std::string>> summary_facts(const Report& report,
                                                                    const Summary& summary) {
  const Run& run = report.run;
  if (run.is_imported()) return imported_facts(report, summary);
  Facts facts = {{"Command", command_text(run)}};
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) facts.emplace_back(label, value);
  };
  add(run.fact(fact::kAttachedPid).empty() ? "Ran" : "Watched",
      fmt::format("{}{}; {}", wall_text(run), place_text(run), ending_text(run)));
  add("Recorded", Coverage(run).extent());
  add("Only", filter_text(report.request.filter));
  add("Ranks", ranks_text(run));
  add("Threads", threads_count_text(summary));
  add("Wall time", division_text(summary));
  add("CPU time", cpu_text(report, summary));
  if (summary.gpu.events != 0) add("GPU time", gpu_text(summary.gpu));
  add("Calls", calls_text(run, summary.calls));
  add("Samples", sampling_text(run, summary));
  if (summary.incomplete != 0) {
    add("Stacks", fmt::format("incomplete for {} of {}", share_text(summary.incomplete, summary.total),
                              metric_text(report.metric)));
  }
  return facts;
}

std::string summary_text(const Report& report, const Summary& summary, const Style& style) {
  const auto section = [&](const std::string& title, const std::string& body) {
    return "\n" + wrapped("", title, style.width) + body;
  };
  constexpr size_t kMostFindings = 3;
  const explain::Explanation& explanation = *summary.explanation;
  std::string text = fault_lead(report, "", style);
  if (!text.empty()) text += wrapped("  ", "For the stacks: --view faults", style.width) + "\n";
  if (!explanation.findings.empty()) {
    text += wrapped("", "What to fix" + excerpt_text(explanation), style.width) +
            top_findings_text(explanation, kMostFindings, style) + "\n";
  }
  text += facts_text(report, summary, style);
  if (summary.events == 0) text += section(no_events_text(report), "");
  if (!summary.functions.rows.empty() && !report.metric.is_gpu_time())
    text += section("Top functions by " + metric_text(report.metric),
                    flat_text(report, summary.functions, style));
  if (!summary.hot_path.empty())
    text += section("Hot path, from caller to callee", hot_path_text(report, summary.hot_path, style));
  if (!summary.gpu.rows.empty())
    text += section("Top GPU work", kernels_text(report.run, summary.gpu, 0, style));
  return text;
}

std::string next_commands_text(const Report& report, const std::string& recording, const Style& style) {
  constexpr size_t kRestOfCommand = 36;
  const std::string sheets = sheets_with_data(report.run);
  const std::string more =
      sheets.empty() ? "" : wrapped("  ", "Other views with data: " + sheets, style.width);
  if (std::get<Summary>(report.content).events == 0) return more.empty() ? "" : "Next\n" + more;
  const std::string path = as_operand(recording);
  const std::string operand = width_of(path) + kRestOfCommand <= style.width ? path : "REC";
  std::string text = "Next\n";
  const auto add_command = [&](const std::string& command, std::string_view purpose) {
    const std::string explained =
        fmt::format("{}{:{}}# {}", command, "", operand.size() + kRestOfCommand - command.size(), purpose);
    text += wrapped("  ", width_of(operand) + kRestOfCommand + 36 <= style.width ? explained : command,
                    style.width);
  };
  const auto add = [&](std::string_view view, std::string_view purpose) {
    add_command(fmt::format("wavelens report {} --view {}", operand, view), purpose);
  };
  if (explain::has_course(report.run))
    add_command("wavelens explain " + operand, "what to fix, why, and how");
  add("top-down", "how the time divides among calls");
  add("bottom-up", "who calls the hot functions");
  add("lines", "the hot source lines");
  if (std::get<Summary>(report.content).threads > 1) add("threads", "the time of each thread");
  if (has_function_calls(report.run)) add("calls", "each traced function's calls");
  if (!report.run.gpu_frames.empty()) {
    add("kernels", "what launched each kernel");
    add("devices", "why the GPU was idle");
  }
  return text + more;
}

std::string brief_text(const Report& report, const std::string& recording, const Style& style) {
  const Run& run = report.run;
  const auto& summary = std::get<Summary>(report.content);
  std::string text = wrapped("wavelens: ",
                             fmt::format("recorded {}: {} of CPU time, {}", recorded_text(run),
                                         human_duration(summary.cpu_time), threads_count_text(summary)),
                             style.width);
  text += fault_lead(report, "  ", style);
  if (const Coverage coverage(run); coverage.is_nothing)
    return text + wrapped("  ", coverage.explanation(), style.width) + brief_losses(run);
  const explain::Explanation& explanation = *summary.explanation;
  if (!explanation.findings.empty()) {
    constexpr size_t kMostFindings = 2;
    text += fmt::format("  What to fix{} (more: wavelens explain {})\n", excerpt_text(explanation),
                        as_operand(recording));
    text += top_findings_text(explanation, kMostFindings, style);
  }
  const size_t function_count =
      summary.gpu.rows.empty() && run.losses.empty() && explanation.findings.empty() ? 5 : 3;
  Grid grid({{"Exclusive", Content::kNumber, 1},
             {"%"},
             {"Function", Content::kFunction},
             {"Module", Content::kText, 2}});
  for (size_t i = 0; i < std::min(summary.functions.rows.size(), function_count); ++i) {
    const FlatRow& row = summary.functions.rows[i];
    grid.add_row({human_duration(row.exclusive), share_text(row.exclusive, summary.total),
                  function_cell(run, row), printable(run.module_of(row.frame))});
  }
  if (!summary.functions.rows.empty()) {
    const std::string lines = grid.render({style.width - 2, style.may_use_bold});
    for (const std::string_view line : split(lines, '\n'))
      text += line.empty() ? "" : fmt::format("  {}\n", line);
  }
  if (!summary.gpu.rows.empty()) {
    const KernelRow& top = summary.gpu.rows[0];
    text += wrapped("  GPU: ",
                    fmt::format("{}; {} in {}", gpu_text(summary.gpu),
                                share_text(top.statistics.total, summary.gpu.total),
                                short_name(printable(run.function_of(top.frame)), style.width / 2)),
                    style.width);
  }
  if (has_function_calls(run)) text += wrapped("  Calls: ", calls_text(run, summary.calls), style.width);
  if (summary.wait_time >= 0) text += wrapped("  ", "Wall time " + division_text(summary), style.width);
  const std::string sheets = sheets_with_data(run);
  if (!sheets.empty() && sheets != "counters")
    text += wrapped("  ", "Also recorded, for --view: " + sheets, style.width);
  return text + brief_losses(run) + fmt::format("  Next: wavelens report {}\n", as_operand(recording));
}

}  // namespace wavelens::analysis::render
