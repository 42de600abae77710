#pragma once

#include <string>
#include <vector>

#include "record/monitor/reading.hpp"

namespace wavelens::record {

// Reads the counters of the machine. Disks, processors and RDMA ports are looked for once.
class HostReader {
 public:
  // `root` holds proc and sys.
  explicit HostReader(std::string root = "");

  Readings read() const;

 private:
  struct PortCounter {
    std::string name;
    std::string path;
    double unit;
  };

  void find_frequencies();
  void find_rdma_port(const std::string& directory, const std::string& port);
  void read_cpu_use(Readings& readings) const;
  void read_frequency(Readings& readings) const;
  void read_disks(Readings& readings) const;
  void read_network(Readings& readings) const;

  std::string root_;
  std::vector<std::string> frequency_paths_;
  bool has_frequency_in_cpuinfo_ = false;
  std::vector<std::string> disks_;
  std::vector<PortCounter> port_counters_;
};

}  // namespace wavelens::record
