// Crashes, hangs and GPU faults, as viewer/src/api/faults.ts describes them.

#include "server/questions/faults.hpp"

#include "analysis/faults/folded_stack.hpp"
#include "analysis/faults/incidents.hpp"
#include "analysis/faults/lead_up.hpp"
#include "analysis/render/short_name.hpp"
#include "base/text.hpp"

namespace wavelens::server {
namespace {

using analysis::FaultEntry;
using analysis::Incident;

constexpr size_t kMostIncidents = 20;
constexpr size_t kMostEntries = 100;
constexpr size_t kMostFrames = 200;
constexpr size_t kLongestName = 90;

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, size_t most) {
  return {items.data(), std::min(items.size(), most)};
}

// The selection is of what led up to a fault, and so must not hide it.
std::vector<Incident> incidents_of(const Snapshot& snapshot) {
  return analysis::find_incidents(analysis::Selection(snapshot.run, {}));
}

void write_line(const model::Run& run, const analysis::StackLine& line, Json& json) {
  if (line.frame == 0) return json.field("remark", analysis::remark_text(line));
  const model::Frame& frame = run.paths.frames[line.frame];
  json.field("name", run.function_of(line.frame));
  json.field("short", analysis::render::short_name(printable(run.function_of(line.frame)), kLongestName));
  json.field("kind", format::name_of(frame.kind));
  json.field("module", run.module_of(line.frame));
  json.field("file", run.strings[frame.file]);
  json.field("line", frame.line);
}

void write_entry(const model::Run& run, const Incident& incident, const FaultEntry& entry, Json& json) {
  json.field("title", entry_title(run, incident, entry));
  json.field("is_culprit", entry.is_culprit);
  json.field("wave", entry.sites[0].wave);
  json.field("disassembly", entry.detail(format::kDisassemblyTitle));
  json.objects("stack", analysis::short_stack(run, entry.stack, kMostFrames, true),
               [&](const analysis::StackLine& line) { write_line(run, line, json); });
}

}  // namespace

void write_faults(const Snapshot& snapshot, const Question&, Json& json) {
  const model::Run& run = snapshot.run;
  const std::vector<Incident> incidents = incidents_of(snapshot);
  json.field("count", incidents.size());
  json.objects("faults", first_of(incidents, kMostIncidents), [&](const Incident& incident) {
    json.field("title", incident_title(incident));
    json.field("where", analysis::who_text(run, incident.processes));
    json.field("ts", analysis::has_fault_times(run) ? std::optional(incident.ts) : std::nullopt);
    json.field("advice", incident_advice(run, incident));
    json.field("entry_count", incident.entries.size());
    json.objects("entries", first_of(incident.entries, kMostEntries),
                 [&](const FaultEntry& entry) { write_entry(run, incident, entry, json); });
    json.objects("events", events_before(run, incident), [&](const analysis::EarlierEvent& event) {
      json.field("ts", event.ts);
      json.field("dur", event.duration_ns);
      json.field("track", event.track);
      json.field("category", event.category);
      json.field("name", event.name);
    });
  });
}

void write_fault_wave(const Snapshot& snapshot, const Question& question, Json& json) {
  const int64_t wave = question.number("wave", 1);
  std::vector<analysis::FaultSite::Detail> details;
  for (const Incident& incident : incidents_of(snapshot)) {
    for (const FaultEntry& entry : incident.entries) {
      const auto site = std::ranges::find(entry.sites, wave, &analysis::FaultSite::wave);
      if (site != entry.sites.end()) details = site->details;
    }
  }
  json.list("details", details, [&](const analysis::FaultSite::Detail& detail) {
    if (detail.title != format::kDisassemblyTitle) json.tuple(detail.title, detail.text);
  });
}

void embed_faults(const Snapshot& snapshot, Embedding& embedding) {
  if (!analysis::has_faults(snapshot.run)) return;
  embedding.add({"faults"});
  const std::vector<Incident> incidents = incidents_of(snapshot);
  if (incidents.empty()) return;
  for (const FaultEntry& entry : first_of(incidents[0].entries, 4)) {
    if (entry.sites[0].wave != 0) embedding.add(Question{"fault_wave"}.with("wave", entry.sites[0].wave));
  }
}

}  // namespace wavelens::server
