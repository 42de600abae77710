#include <fmt/core.h>

#include "analysis/gpu/device_time.hpp"
#include "analysis/render/findings_text.hpp"
#include "analysis/render/view_text.hpp"
#include "analysis/render/wording.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "server/functions.hpp"
#include "server/questions/questions.hpp"
#include "server/questions/sheets.hpp"

namespace wavelens::server {
namespace {

using analysis::Summary;
using model::Run;

// A track's id changes as a recording grows, and this does not.
std::string track_key(const Run& run, model::TrackId id) {
  if (run.is_imported()) return std::to_string(id);
  const model::Track& track = run.tracks[id];
  const format::Process& process = run.process_of(id);
  const bool is_named_for_good =
      track.kind != model::TrackKind::kThread && track.kind != model::TrackKind::kProcess;
  return fmt::format("{} {} {} {} {} {}", process.host, process.pid, process.exec_count, track.tid,
                     track.device, is_named_for_good ? track.name : "");
}

void write_tracks(const Run& run, Json& json) {
  json.objects("tracks", run.tracks, [&](const model::Track& track) {
    const auto id = static_cast<model::TrackId>(&track - run.tracks.data());
    const format::Process& process = run.process_of(id);
    json.field("key", track_key(run, id));
    json.field("kind", name_of(track.kind));
    json.field("name", track.name);
    if (track.parent != model::kNoTrack) json.field("parent", track.parent);
    if (track.is_of_process()) json.field("pid", process.pid);
    if (track.tid != 0) json.field("tid", track.tid);
    if (process.rank >= 0) json.field("rank", process.rank);
    if (track.device >= 0) json.field("device", track.device);
    if (track.parent == model::kNoTrack) json.field("host", process.host);
  });
}

void write_wall_time(const Summary& summary, Json& json) {
  json.field("cpu_time", summary.program_cpu_time);
  if (summary.wait_time < 0) return;
  json.field("wait_time", summary.wait_time);
  json.field("runnable_time", summary.runnable_time);
  json.field("gil_wait_time", std::max<int64_t>(summary.gil_wait_time, 0));
}

void write_gpu(const analysis::Selection& selection, const Summary& summary, FunctionList& functions,
               Json& json) {
  json.field("gpu_total", summary.gpu.total);
  json.list("top_gpu", summary.gpu.rows, [&](const analysis::KernelRow& row) {
    json.tuple(functions.place_of(row.frame), row.statistics.total);
  });
  std::vector<analysis::DeviceTime> devices;
  if (!selection.run().gpu_frames.empty()) devices = analysis::device_times(selection);
  json.objects("devices", devices, [&](const analysis::DeviceTime& device) {
    json.field("name", device.name);
    json.field("compute", device.compute);
    json.field("communication", device.communication);
    json.field("copy", device.copy);
    json.field("idle", device.idle);
  });
}

void write_findings(const analysis::explain::Explanation& explanation, Json& json) {
  json.field("explained", explanation.extent.length());
  if (explanation.is_excerpt) json.field("excerpt", analysis::render::extent_text(explanation));
  json.objects("findings", explanation.findings, [&](const analysis::explain::Finding& finding) {
    json.field("title", finding.title);
    json.field("saving", finding.saving);
    json.field("source", analysis::render::source_text(finding));
    json.list("evidence", finding.evidence, [&](const std::string& line) { json.value(printable(line)); });
    json.field("remedy", finding.remedy);
    json.field("link", finding.link());
  });
  json.list("open_questions", explanation.open_questions,
            [&](const auto& question) { json.value(analysis::render::question_text(question)); });
}

}  // namespace

void write_run(const Snapshot& snapshot, const Question&, Json& json) {
  const Run& run = snapshot.run;
  const std::string_view path = snapshot.path;
  json.field("name", run.is_imported() ? run.fact(format::fact::kImportedName)
                                       : base_name(path.substr(0, path.find_last_not_of('/') + 1)));
  json.field("is_unfinished", run.is_unfinished);
  json.field("has_code", !run.is_imported() || !run.instructions.empty());
  json.list("baselines", snapshot.baselines.runs,
            [&](const Baselines::Run& each) { json.value(each.title); });
  write_tracks(run, json);
  json.objects("metrics", analysis::metric_names(run), [&](const std::string& name) {
    json.field("name", name);
    json.field("unit", analysis::find_metric(run, name).unit);
  });
  json.objects("tables", tables_with_data(run), [&](const analysis::View& view) {
    json.field("name", view.name);
    json.field("purpose", view.purpose);
  });
  json.objects("losses", run.losses, [&](const format::Loss& loss) {
    json.field("text", analysis::render::loss_text(loss));
    json.field("remedy", loss.remedy);
    json.field("source", loss.source);
  });
}

void write_overview(const Snapshot& snapshot, const Question& question, Json& json) {
  constexpr size_t kTopRows = 12;
  const Run& run = snapshot.run;
  const analysis::Filter filter = question.filter(run);
  const analysis::Report report =
      analysis::make_report(run, {.filter = filter, .limits = {.rows = kTopRows}});
  const auto& summary = std::get<Summary>(report.content);
  FunctionList functions(run);
  json.list("facts", analysis::render::summary_facts(report, summary),
            [&](const auto& fact) { json.tuple(fact.first, fact.second); });
  write_findings(*summary.explanation, json);
  write_wall_time(summary, json);
  json.field("total", summary.total);
  json.list("top", summary.functions.rows,
            [&](const analysis::FlatRow& row) { json.tuple(functions.place_of(row.frame), row.exclusive); });
  json.list("hot_path", summary.hot_path,
            [&](const analysis::TreeRow& row) { json.tuple(functions.place_of(row.frame), row.inclusive); });
  write_gpu({run, filter}, summary, functions, json);
  functions.write(json);
}

}  // namespace wavelens::server
