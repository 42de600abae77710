#include "analysis/report.hpp"
#include "analysis/sheets/sums.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

namespace metric = format::metric;
using Kind = SheetColumn::Kind;

enum : uint8_t { kTime, kCalls, kRead, kWritten };

bool has_io(const model::Run& run) {
  return run.find_metric(metric::kIoCalls).has_value();
}

// Empty if the path does not end in a file's label.
std::string_view file_of(const model::Run& run, const PathTable& paths, PathId path) {
  const std::string_view label = run.function_of(paths.leaf(path));
  if (!label.starts_with(format::kFileLabel) || !label.ends_with(']')) return {};
  return label.substr(format::kFileLabel.size(), label.size() - format::kFileLabel.size() - 1);
}

std::vector<SheetColumn> columns(int file_expendability) {
  return {{"io_time", "Time"},
          {"percent", "%", Kind::kNumber, 5},
          {"io_calls", "Calls", Kind::kNumber, 4},
          {"read_bytes", "Read", Kind::kNumber, 2},
          {"write_bytes", "Written", Kind::kNumber, 2},
          {"file", "File", Kind::kFile, file_expendability}};
}

SheetRow row_of(const Sums& sums, const Sums& total, std::string_view file) {
  return {{{sums[kTime], "ns"},
           Datum::share(sums[kTime], total[kTime]),
           {sums[kCalls], "count"},
           {sums[kRead], "bytes"},
           {sums[kWritten], "bytes"},
           file},
          sums[kTime]};
}

Sheet io_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  const auto by_path = sums_by_path(
      selection, {metric::kIoTime, metric::kIoCalls, metric::kReadBytes, metric::kWriteBytes}, *sheet.paths);
  const Sums total = total_of(by_path);

  SheetList files{"rows", "By file", columns(0)};
  SheetList paths{"paths", "By call path", columns(3)};
  paths.columns.push_back({"path", "Call path", Kind::kCallPath});
  std::map<std::string_view, Sums> by_file;
  for (const auto& [path, sums] : by_path) {
    const std::string_view file = file_of(run, *sheet.paths, path);
    by_file[file].add(sums);
    paths.rows.push_back(row_of(sums, total, file));
    paths.rows.back().cells.emplace_back(file.empty() ? path : sheet.paths->caller(path));
  }
  for (const auto& [file, sums] : by_file) files.rows.push_back(row_of(sums, total, file));

  const bool is_measured = has_io(run) || !run.fact(format::fact::kIo).empty();
  const auto amount = [&](size_t which, std::string_view unit) {
    return is_measured ? Datum(total[which], unit) : Datum();
  };
  sheet.heading = "Input and output";
  if (!is_measured) sheet.note = "I/O was not recorded. Record with --io.";
  sheet.fields = {{"io_time", "Time", amount(kTime, "ns")},
                  {"io_calls", "Calls", amount(kCalls, "count")},
                  {"read_bytes", "Read", amount(kRead, "bytes")},
                  {"write_bytes", "Written", amount(kWritten, "bytes")}};
  sheet.lists = {std::move(files), std::move(paths)};
  if (is_measured) sheet.main = {std::string(metric::kIoTime), "ns", {total[kTime], "ns"}, total.samples};
  return sheet;
}

}  // namespace

const SheetView kIoSheet{has_io, io_sheet};

}  // namespace wavelens::analysis
