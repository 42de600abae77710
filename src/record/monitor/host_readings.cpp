#include "record/monitor/host_readings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens::record {
namespace {

using Kind = Reading::Kind;

std::optional<double> number_in(const std::string& path) {
  return first_number(read_file(path).value_or(""));
}

// The start of a file whose whole takes long to make on a large machine.
std::string head_of(const std::string& path, size_t size) {
  return read_at(open_regular_file(path).get(), 0, size);
}

// A device that has carried nothing since it was set up is left out until it does.
void add_traffic(Readings& readings, std::string_view in_name, std::string_view out_name,
                 std::string_view device, std::string_view in, std::string_view out, double unit) {
  if (in == "0" && out == "0") return;
  add_reading(readings, fmt::format("{}:{}", in_name, device), Kind::kTotal, first_number(in), unit);
  add_reading(readings, fmt::format("{}:{}", out_name, device), Kind::kTotal, first_number(out), unit);
}

}  // namespace

HostReader::HostReader(std::string root)
    : root_(std::move(root)), disks_(list_directory(root_ + "/sys/block")) {
  for (std::string& disk : disks_) std::replace(disk.begin(), disk.end(), '!', '/');  // as diskstats has it
  find_frequencies();
  const std::string adapters = root_ + "/sys/class/infiniband";
  for (const std::string& adapter : list_directory(adapters)) {
    const std::string ports = fmt::format("{}/{}/ports", adapters, adapter);
    for (const std::string& port : list_directory(ports))
      find_rdma_port(fmt::format("{}/{}", ports, port), fmt::format("{}/{}", adapter, port));
  }
}

// Without aperfmperf, the figure in cpuinfo is only the nominal one.
void HostReader::find_frequencies() {
  const std::string policies = root_ + "/sys/devices/system/cpu/cpufreq";
  for (const std::string& name : list_directory(policies)) {
    if (name.starts_with("policy"))
      frequency_paths_.push_back(fmt::format("{}/{}/scaling_cur_freq", policies, name));
  }
  has_frequency_in_cpuinfo_ = frequency_paths_.empty() &&
                              head_of(root_ + "/proc/cpuinfo", 2048).find(" aperfmperf") != std::string::npos;
}

// InfiniBand and RoCE count words of four bytes. EFA and AMD's AI NICs have counters of their own, in bytes.
void HostReader::find_rdma_port(const std::string& directory, const std::string& port) {
  const auto add = [&](std::string_view direction, std::initializer_list<std::string_view> files) {
    for (const std::string_view file : files) {
      const std::string path = fmt::format("{}/{}", directory, file);
      if (!number_in(path)) continue;
      return port_counters_.push_back({fmt::format("host_rdma_{}_bytes_total:{}", direction, port), path,
                                       file.ends_with("_data") ? 4.0 : 1.0});
    }
  };
  add("received", {"hw_counters/rx_rdma_ucast_bytes", "counters/port_rcv_data", "hw_counters/rx_bytes"});
  add("sent", {"hw_counters/tx_rdma_ucast_bytes", "counters/port_xmit_data", "hw_counters/tx_bytes"});
}

Readings HostReader::read() const {
  Readings readings;
  read_cpu_use(readings);
  read_frequency(readings);
  read_disks(readings);
  read_network(readings);
  for (const PortCounter& counter : port_counters_)
    add_reading(readings, counter.name, Kind::kTotal, number_in(counter.path), counter.unit);
  return readings;
}

void HostReader::read_cpu_use(Readings& readings) const {
  constexpr size_t kBusyFields[] = {1, 2, 3, 6, 7};  // user, nice, system, irq and softirq
  const std::string text = head_of(root_ + "/proc/stat", 256);
  const std::vector<std::string_view> fields = words_of(split(text, '\n').front());
  if (fields.size() < 8 || fields[0] != "cpu") return;
  double ticks = 0;
  for (const size_t field : kBusyFields) ticks += first_number(fields[field]).value_or(0);
  add_reading(readings, "host_cpu_percent", Kind::kBusyTime, ticks, proc_tick_ns());
}

void HostReader::read_frequency(Readings& readings) const {
  std::vector<double> megahertz;
  for (const std::string& path : frequency_paths_) {
    if (const std::optional<double> kilohertz = number_in(path)) megahertz.push_back(*kilohertz / 1e3);
  }
  const std::string text = has_frequency_in_cpuinfo_ ? read_file(root_ + "/proc/cpuinfo").value_or("") : "";
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("cpu MHz")) megahertz.push_back(number_after(line, ":").value_or(0));
  }
  std::erase(megahertz, 0);
  if (megahertz.empty()) return;
  const double mean =
      std::accumulate(megahertz.begin(), megahertz.end(), 0.0) / static_cast<double>(megahertz.size());
  add_reading(readings, "host_cpu_frequency_hz", Kind::kLevel, std::round(mean), 1e6);
}

// Partitions are left out, as their disk has the same bytes.
void HostReader::read_disks(Readings& readings) const {
  constexpr double kSectorBytes = 512;
  const std::string text = read_file(root_ + "/proc/diskstats").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = words_of(line);
    if (fields.size() < 10 || std::find(disks_.begin(), disks_.end(), fields[2]) == disks_.end()) continue;
    add_traffic(readings, "host_disk_read_bytes_total", "host_disk_write_bytes_total", fields[2], fields[5],
                fields[9], kSectorBytes);
  }
}

void HostReader::read_network(Readings& readings) const {
  const std::string text = read_file(root_ + "/proc/net/dev").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.rfind(':');
    if (colon == std::string_view::npos) continue;
    const std::vector<std::string_view> name = words_of(line.substr(0, colon));
    const std::vector<std::string_view> fields = words_of(line.substr(colon + 1));
    if (name.size() != 1 || fields.size() < 9) continue;
    add_traffic(readings, "host_network_received_bytes_total", "host_network_sent_bytes_total", name[0],
                fields[0], fields[8], 1);
  }
}

}  // namespace wavelens::record
