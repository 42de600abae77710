#pragma once

#include <map>
#include <string_view>

#include "format/fault_records.hpp"
#include "import/faults/gpu_fault.hpp"
#include "record/gpu/code_objects.hpp"

namespace wavelens::record {

// Gathers the waves that a probe has read through a vendor's debugging library.
class LiveWaves {
 public:
  explicit LiveWaves(ProcessBatch& out) : out_(out), code_(out) {}

  GpuCodeObjects& code() { return code_; }
  void add_wave(const ring::FaultWave& record, std::string_view reason);
  void add_text(std::string_view title, std::string_view text);
  // Those so far, with their code named.
  importers::GpuFault take();

 private:
  using Address = std::tuple<uint64_t, uint64_t, uint64_t>;  // a code object, a pc, and its kernel's entry

  void end_wave();
  void name_places(uint64_t code);

  ProcessBatch& out_;
  GpuCodeObjects code_;
  importers::GpuFault state_;
  std::map<Address, size_t> places_;
  std::optional<importers::Wave> wave_;
};

}  // namespace wavelens::record
