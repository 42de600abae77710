// The faults as tables, for programs. People get faults/faults_text.hpp.

#include <fmt/core.h>

#include "analysis/faults/folded_stack.hpp"
#include "analysis/faults/incidents.hpp"
#include "analysis/faults/lead_up.hpp"
#include "analysis/report.hpp"
#include "base/error.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

// As text, since a program that reads JSON may keep only 53 bits of a number.
Datum hex(std::optional<int64_t> number) {
  return number ? Datum(fmt::format("{:#x}", static_cast<uint64_t>(*number))) : Datum();
}

Datum number(size_t value) {
  return {static_cast<int64_t>(value), ""};
}

Datum triple(const std::optional<FaultSite::Index>& index) {
  return index ? Datum(fmt::format("{},{},{}", (*index)[0], (*index)[1], (*index)[2])) : Datum();
}

class Tables {
 public:
  Tables(const model::Run& run, std::optional<int64_t> wave) : run_(run), wave_(wave) {}

  void add(const Incident& incident) {
    const Datum fault = number(faults_.rows.size() + 1);
    faults_.rows.push_back({{fault,
                             format::kFaultKindNames[static_cast<size_t>(incident.kind)],
                             incident.reason,
                             {incident.signal, ""},
                             hex(incident.address),
                             {incident.ts, "ns"},
                             number(incident.processes.size()),
                             who_text(run_, incident.processes),
                             incident_advice(run_, incident)}});
    for (const FaultEntry& entry : incident.entries) add_entry(fault, incident, entry);
    constexpr size_t kMostWithEvents = 20;  // each takes reading
    if (faults_.rows.size() > kMostWithEvents) return;
    for (const EarlierEvent& event : events_before(run_, incident)) {
      events_.rows.push_back({{fault,
                               {event.ts, "ns"},
                               {event.duration_ns, "ns"},
                               run_.tracks[event.track].name,
                               event.category,
                               event.name}});
    }
  }

  std::vector<SheetList> take() {
    if (wave_ && !has_wave_)
      throw Error(fmt::format("no fault has a wave {}", *wave_),
                  "See --view faults --all for their numbers.");
    frames_.is_ranked = sites_.is_ranked = details_.is_ranked = events_.is_ranked = true;
    return {std::move(faults_), std::move(entries_), std::move(frames_),
            std::move(sites_),  std::move(details_), std::move(events_)};
  }

 private:
  void add_entry(const Datum& fault, const Incident& incident, const FaultEntry& entry) {
    const Datum id = number(entries_.rows.size() + 1);
    const model::FrameId leaf = run_.paths.nodes[entry.stack].frame;
    const FaultSite& first = entry.sites[0];
    entries_.rows.push_back({{fault,
                              id,
                              format::kSiteKindNames[static_cast<size_t>(entry.kind)],
                              entry.name,
                              number(entry.is_culprit),
                              {entry.count, "count"},
                              entry_title(run_, incident, entry),
                              run_.function_of(leaf),
                              run_.strings[run_.paths.frames[leaf].file],
                              Datum::id(run_.paths.frames[leaf].line),
                              hex(first.pc),
                              triple(first.block),
                              triple(first.thread),
                              hex(first.address),
                              {first.size, "bytes"},
                              entry.detail(format::kDisassemblyTitle),
                              entry.detail(format::kCodeObjectTitle)}});
    add_frames(id, entry.stack);
    for (const FaultSite& site : entry.sites) add_site(id, site);
  }

  void add_frames(const Datum& entry, model::StackId stack) {
    size_t level = 0;
    for (const StackLine& line : folded_stack(run_, stack)) {
      if (line.frame == 0) {
        for (size_t back = 1; back <= line.period; ++back)
          frames_.rows[frames_.rows.size() - back].cells.back() = number(line.count + 1);
        level += line.period * line.count;
        continue;
      }
      const model::Frame& frame = run_.paths.frames[line.frame];
      frames_.rows.push_back(
          {{entry, number(level++), format::name_of(frame.kind), run_.function_of(line.frame),
            run_.strings[frame.file], Datum::id(frame.line), run_.module_of(line.frame), number(1)}});
    }
  }

  void add_site(const Datum& entry, const FaultSite& site) {
    if (wave_ && site.wave != *wave_) return;
    const format::Process& process = run_.process_of(site.track);
    sites_.rows.push_back({{entry,
                            Datum::id(process.rank, 0),
                            Datum::id(process.pid),
                            Datum::id(run_.tracks[site.track].tid),
                            Datum::id(site.wave),
                            triple(site.block),
                            triple(site.thread),
                            hex(site.lanes),
                            {site.age_ns, "ns"}}});
    if (!wave_) return;
    has_wave_ = true;
    for (const auto& [title, text] : site.details)
      details_.rows.push_back({{Datum::id(site.wave), title, text}});
  }

  const model::Run& run_;
  std::optional<int64_t> wave_;
  bool has_wave_ = false;
  SheetList faults_{"rows",
                    "Crashes and hangs",
                    {{"fault", "Fault"},
                     {"kind", "Kind", Kind::kText},
                     {"reason", "Reason", Kind::kText},
                     {"signal", ""},
                     {"address", "Address", Kind::kText},
                     {"ts", "Time"},
                     {"processes", ""},
                     {"where", "In", Kind::kText},
                     {"advice", "", Kind::kText}}};
  SheetList entries_{"entries",
                     "Threads, waves and launches",
                     {{"fault", "Fault"},
                      {"entry", ""},
                      {"kind", "Kind", Kind::kText},
                      {"name", "State or name", Kind::kText},
                      {"is_culprit", ""},
                      {"count", "Count"},
                      {"title", "", Kind::kText},
                      {"function", "Function", Kind::kFunction},
                      {"file", "File", Kind::kFile},
                      {"line", "Line"},
                      {"pc", "", Kind::kText},
                      {"block", "", Kind::kText},
                      {"thread", "", Kind::kText},
                      {"address", "", Kind::kText},
                      {"size", ""},
                      {"disassembly", "", Kind::kText},
                      {"code_object", "", Kind::kText}}};
  SheetList frames_{
      "frames",
      "",
      {{"entry"}, {"level"}, {"kind"}, {"function"}, {"file"}, {"line"}, {"module"}, {"repeats"}}};
  SheetList sites_{
      "sites",
      "",
      {{"entry"}, {"rank"}, {"pid"}, {"tid"}, {"wave"}, {"block"}, {"thread"}, {"lanes"}, {"age"}}};
  SheetList details_{"details", "", {{"wave"}, {"title"}, {"text"}}};
  SheetList events_{"events", "", {{"fault"}, {"ts"}, {"dur"}, {"track"}, {"category"}, {"name"}}};
};

Sheet faults_sheet(const Selection& selection, const ReportRequest& request) {
  const std::vector<Incident> incidents = find_incidents(selection);
  Tables tables(selection.run(), request.wave.number);
  for (const Incident& incident : incidents) tables.add(incident);
  Sheet sheet(selection.run());
  sheet.heading = "Where and why the program crashed or hung";
  if (!has_faults(selection.run()))
    sheet.note = "No crash or hang was recorded. For hangs and GPU faults, run it with `wavelens catch`.";
  sheet.lists = tables.take();
  if (!incidents.empty()) sheet.main = {"", "count", {std::ssize(incidents), "count"}, std::ssize(incidents)};
  return sheet;
}

}  // namespace

const SheetView kFaultsSheet{has_faults, faults_sheet};

}  // namespace wavelens::analysis
