#include <algorithm>

#include "analysis/gpu/device_time.hpp"
#include "analysis/report.hpp"
#include "analysis/sheets/path_lists.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct Time {
  int64_t ns = 0;

  void add(const Time& other) { model::add_to(ns, other.ns); }
};

using ByPath = std::map<std::pair<std::monostate, PathId>, Time>;

bool has_gpu_work(const model::Run& run) {
  return !run.gpu_frames.empty();
}

SheetList device_list(const std::vector<DeviceTime>& devices) {
  const auto title_if_any = [&](int64_t DeviceTime::*part, const char* title) {
    const auto has_it = [&](const DeviceTime& device) { return device.*part != 0; };
    return std::any_of(devices.begin(), devices.end(), has_it) ? title : "";
  };
  const bool has_several_hosts = !devices.empty() && devices.front().host != devices.back().host;
  SheetList list{"rows",
                 "Each device, from its first work to its last",
                 {{"time", "Time", Kind::kNumber, 7},
                  {"compute_time", "Compute", Kind::kNumber, 1},
                  {"", "%", Kind::kNumber, 2},
                  {"communication_time", title_if_any(&DeviceTime::communication, "Comm."), Kind::kNumber, 3},
                  {"", title_if_any(&DeviceTime::communication, "%"), Kind::kNumber, 4},
                  {"copy_time", "Copy", Kind::kNumber, 5},
                  {"", "%", Kind::kNumber, 6},
                  {"idle_time", "Idle"},
                  {"", "%"},
                  {"", title_if_any(&DeviceTime::unrecorded, "Not recorded"), Kind::kNumber, 8},
                  {"all_communication_time"},
                  {"all_copy_time"},
                  {"first_ts"},
                  {"host", has_several_hosts ? "Host" : "", Kind::kText},
                  {"device"},
                  {"name", "Device", Kind::kText},
                  {"unrecorded_time"}}};
  for (const DeviceTime& device : devices) {
    const int64_t time = device.extent.length() - device.unrecorded;
    SheetRow& row = list.rows.emplace_back(SheetRow{{{time, "ns"}}, time});
    for (const int64_t part : {device.compute, device.communication, device.copy, device.idle})
      row.cells.insert(row.cells.end(), {{part, "ns"}, time == 0 ? Datum() : Datum::share(part, time)});
    row.cells.insert(row.cells.end(), {{device.unrecorded, "ns"},
                                       {device.all_communication, "ns"},
                                       {device.all_copy, "ns"},
                                       {device.extent.start, "ns"},
                                       device.host,
                                       Datum::id(device.device, 0),
                                       device.name,
                                       {device.unrecorded, "ns"}});
  }
  list.is_ranked = true;
  return list;
}

// A launch-bound loop has its time in thousands of paths, but in few lines of the user's.
model::FrameId line_of(const IdleCharge& charge, PathTable& paths) {
  const PathId path = paths.of(charge.stack);
  const Landmarks own = paths.landmarks(path);
  const model::FrameId best =
      own.python == 0 && charge.handoff != 0 ? paths.landmarks(paths.of(charge.handoff)).best() : own.best();
  return best != 0 ? best : paths.leaf(path);
}

SheetList line_list(const model::Run& run, const std::map<model::FrameId, int64_t>& by_line, int64_t idle) {
  SheetList list{"idle_lines",
                 "What the thread that launched the next work was doing while a device was idle",
                 {{"idle_time", "Idle"},
                  {"percent", "%"},
                  {"function", "Function", Kind::kFunction},
                  {"file", "File", Kind::kFile, 1},
                  {"line", "Line", Kind::kNumber, 1}}};
  for (const auto& [id, time] : by_line) {
    const model::Frame& frame = run.paths.frames[id];
    list.rows.push_back({{{time, "ns"},
                          Datum::share(time, idle),
                          run.function_of(id),
                          run.strings[frame.file],
                          Datum::id(frame.line)},
                         time});
  }
  return list;
}

SheetList path_list(const ByPath& by_path, int64_t idle) {
  SheetList list{
      "idle_paths",
      "The same by call path",
      {{"idle_time", "Idle"}, {"percent", "%", Kind::kNumber, 1}, {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [key, time] : by_path)
    list.rows.push_back({{{time.ns, "ns"}, Datum::share(time.ns, idle), key.second}, time.ns});
  return list;
}

Sheet devices_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  const std::vector<DeviceTime> devices = device_times(selection);
  ByPath by_path;
  std::map<model::FrameId, int64_t> by_line;
  int64_t charged = 0;
  const int64_t hidden = charge_idle_time(selection, devices, [&](const IdleCharge& charge) {
    model::add_to(by_line[line_of(charge, *sheet.paths)], charge.value);
    by_path[{{}, sheet.paths->of(charge.stack)}].add({charge.value});
    model::add_to(charged, charge.value);
  });
  int64_t idle = 0;
  int64_t after_launch = 0;
  int64_t unrecorded = 0;
  for (const DeviceTime& device : devices) {
    model::add_to(idle, device.idle);
    model::add_to(unrecorded, device.unrecorded);
    model::add_to(after_launch, device.idle_after_launch);
  }

  const auto time = [&](int64_t ns) { return has_gpu_work(run) ? Datum(ns, "ns") : Datum(); };
  const Filter& filter = selection.filter();
  const bool is_narrowed = !filter.keeps_all_tracks() || !filter.names.empty();
  sheet.heading = "The time of GPUs";
  sheet.fields = {
      {"idle_time", "Idle", time(idle)},
      {"idle_charged_time", "  charged to the CPU below", time(charged)},
      {"idle_filtered_time", is_narrowed ? "  charged to what the filter hides" : "", time(hidden)},
      {"idle_after_launch_time", "  after the next work was launched", time(after_launch)},
      {"idle_unexplained_time", "  with no sample or no launch",
       time(idle - after_launch - charged - hidden)},
      {"unrecorded_time", unrecorded != 0 ? "Not recorded" : "", time(unrecorded)}};
  sheet.note = has_gpu_work(run)
                   ? "Work that overlaps counts as the first of compute, communication and copy. "
                     "For a call tree of the idle time: --view top-down --metric gpu_idle_time."
                   : "The recording has no GPU kernels or copies.";
  if (has_gpu_work(run) && is_narrowed)
    sheet.add_note("Idle time and the rows of devices count every process and thread, whatever the filter.");
  if (unrecorded != 0) sheet.add_note("Time that was not recorded is in neither Time nor the percentages.");
  sheet.lists = {device_list(devices), line_list(run, by_line, idle)};
  add_path_lists(sheet, run, by_path, [&](const ByPath& some) { return path_list(some, idle); });
  if (has_gpu_work(run))
    sheet.main = {"gpu_idle_time", "ns", {idle, "ns"}, static_cast<int64_t>(devices.size())};
  return sheet;
}

}  // namespace

const SheetView kDevicesSheet{has_gpu_work, devices_sheet};

}  // namespace wavelens::analysis
