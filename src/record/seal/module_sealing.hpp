#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "binary/symbolize.hpp"
#include "record/seal/isolated.hpp"
#include "record/seal/names_file.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::record {

// The sealing of one module, from reading its names file to telling what is still lost.
class ModuleSealing {
 public:
  ModuleSealing(const std::string& recording, const ModuleHits& hits, const SealOptions& options);

  // Does what needs no binary. Returns whether job() has anything to do.
  bool prepare(uint64_t samples_in_all_modules);
  // Reads the binary. This must stay where it is until the job has ended.
  IsolatedJob job(binary::Sources sources, uint64_t samples_in_all_modules);
  bool job_crashed() const { return job_crashed_; }

  void finish(Sealed& sealed);

 private:
  // Why names could not be found.
  struct Obstacle {
    std::string reason;
    std::string remedy;
  };

  std::vector<uint64_t> unsealed_addresses() const;
  bool could_find_debug_info() const;
  bool could_find_disassembler() const;
  std::vector<uint64_t> all_addresses() const;
  void read_perf_map();
  void read_python_source(uint64_t samples_in_all_modules);
  Fd open_module() const;
  std::string read_binary(binary::Sources sources, uint64_t samples_in_all_modules,
                          const Heartbeat& heartbeat) const;
  void take_result(std::optional<std::string> result);
  void store(format::Names names);

  const ModuleHits& hits_;
  const SealOptions& options_;
  const bool is_gpu_code_;
  const std::string path_;  // of the module's file
  NamesFile file_;
  std::vector<uint64_t> wanted_;      // not sealed yet; ascending
  std::vector<uint64_t> improvable_;  // those and the sealed ones, if there is a new place to look for DWARF
  bool job_crashed_ = false;
  Obstacle obstacle_;
  int store_error_ = 0;
};

}  // namespace wavelens::record
