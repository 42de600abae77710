#include "record/monitor/process_readings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/clock.hpp"
#include "base/file.hpp"

namespace wavelens::record {
namespace {

using Kind = Reading::Kind;

// Finer than the ticks in /proc.
std::optional<double> cpu_ns_of(uint32_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || clock_gettime(clock, &time) != 0)
    return std::nullopt;
  return static_cast<double>(to_ns(time));
}

}  // namespace

Readings ProcessReader::read() {
  const std::string directory = fmt::format("/proc/{}", pid_);
  const std::string status = read_file(directory + "/stat").value_or("");
  const size_t name_end = status.rfind(')');  // the name may itself hold anything
  if (name_end == std::string::npos) return {};
  const std::vector<std::string_view> fields = words_of(std::string_view(status).substr(name_end));
  if (fields.size() < 23) return {};
  const auto field = [&](size_t number_in_manual) { return first_number(fields[number_in_manual - 2]); };

  Readings readings;
  add_reading(readings, "cpu_percent", Kind::kBusyTime, cpu_ns_of(pid_));
  // The kernel shows none once the main thread has ended.
  if (field(24) != 0) add_reading(readings, "rss_bytes", Kind::kLevel, field(24), getpagesize());
  add_reading(readings, "minor_faults_total", Kind::kTotal, field(10));
  add_reading(readings, "major_faults_total", Kind::kTotal, field(12));
  read_switches(directory, readings);
  const std::string io = read_file(directory + "/io").value_or("");
  add_reading(readings, "disk_read_bytes_total", Kind::kTotal, number_after(io, "\nread_bytes:"));
  add_reading(readings, "disk_write_bytes_total", Kind::kTotal, number_after(io, "\nwrite_bytes:"));
  return readings;
}

void ProcessReader::read_switches(const std::string& directory, Readings& readings) {
  std::map<std::string, Switches> present;
  for (const std::string& tid : list_directory(directory + "/task")) {
    const std::string status = read_file(fmt::format("{}/task/{}/status", directory, tid)).value_or("");
    const std::optional<double> voluntary = number_after(status, "\nvoluntary_ctxt_switches:");
    const std::optional<double> involuntary = number_after(status, "\nnonvoluntary_ctxt_switches:");
    if (!voluntary || !involuntary) continue;
    const Switches before = by_thread_[tid];
    switches_.voluntary += std::max(*voluntary - before.voluntary, 0.0);
    switches_.involuntary += std::max(*involuntary - before.involuntary, 0.0);
    present[tid] = {*voluntary, *involuntary};
  }
  if (present.empty()) return;
  by_thread_ = std::move(present);
  add_reading(readings, "voluntary_context_switches_total", Kind::kTotal, switches_.voluntary);
  add_reading(readings, "involuntary_context_switches_total", Kind::kTotal, switches_.involuntary);
}

}  // namespace wavelens::record
