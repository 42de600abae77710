#include "import/faults/fault_writer.hpp"

#include <set>

namespace wavelens::importers {
namespace {

namespace value = format::fault_value;

FaultWriter::Values values_of(const Wave& wave, const WavePlace& place) {
  FaultWriter::Values values = {{value::kPc, static_cast<int64_t>(place.pc)}};
  if (!wave.reason.empty()) values.emplace_back(value::kIsCulprit, 1);
  if (wave.lanes) values.emplace_back(value::kLanes, static_cast<int64_t>(*wave.lanes));
  for (size_t axis = 0; axis < 3; ++axis) {
    if (wave.block) values.emplace_back(value::kBlock[axis], (*wave.block)[axis]);
    if (wave.thread) values.emplace_back(value::kThread[axis], (*wave.thread)[axis]);
  }
  return values;
}

}  // namespace

void FaultWriter::add_fault(int64_t id, format::FaultKind kind, std::string_view reason, Values values,
                            format::StackId stack) {
  values.insert(values.end(), {{value::kId, id}, {value::kKind, static_cast<int64_t>(kind)}});
  add_span(format::category::kFault, reason, stack, values);
}

int64_t FaultWriter::add_site(int64_t fault, format::SiteKind kind, std::string_view name,
                              format::StackId stack, Values values) {
  const int64_t id = new_id();
  values.insert(values.end(),
                {{value::kId, id}, {value::kOwner, fault}, {value::kKind, static_cast<int64_t>(kind)}});
  add_span(format::category::kFaultSite, name, stack, values);
  return id;
}

void FaultWriter::add_detail(int64_t site, std::string_view title, std::string_view text) {
  if (text.empty()) return;
  add_span(format::category::kFaultDetail, std::string(title).append("\n").append(text), 0,
           {{value::kOwner, site}});
}

int64_t FaultWriter::add_gpu_fault(const GpuFault& state) {
  const int64_t id = new_id();
  const Wave* culprit = state.culprit();
  const std::string& reason = culprit != nullptr ? culprit->reason : state.reason;
  Values values;
  if (state.address) values.emplace_back(value::kAddress, static_cast<int64_t>(*state.address));
  reason.empty() ? add_fault(id, format::FaultKind::kHang, "snapshot of running waves")
                 : add_fault(id, format::FaultKind::kGpu, reason, values);
  add_waves(id, state);
  return id;
}

void FaultWriter::add_waves(int64_t fault, const GpuFault& state) {
  std::vector<format::StackId> stacks(state.places.size());
  for (size_t i = 0; i < stacks.size(); ++i) {
    for (const CodeFrame& frame : state.places[i].frames)
      stacks[i] = add_frame(stacks[i], frame, state.places[i].module);
  }
  std::set<std::pair<size_t, std::string_view>> described;
  for (const Wave& wave : state.waves) {
    const WavePlace& place = state.places[wave.place];
    const std::string_view name = wave.reason.empty() ? format::site_state::kRunning : wave.reason;
    const int64_t site =
        add_site(fault, format::SiteKind::kWave, name, stacks[wave.place], values_of(wave, place));
    if (described.emplace(wave.place, name).second) {
      add_detail(site, format::kDisassemblyTitle, place.disassembly);
      add_detail(site, format::kCodeObjectTitle, place.code_object);
    }
    for (const WaveDetail& detail : wave.details) add_detail(site, detail.title, detail.text);
  }
  if (state.waves_without_details == 0) return;
  add_loss({std::string(format::kFaultLosses),
            "waves' registers and memory were left out, to keep the rest small",
            "The first wave at each place has them, and the vendor's dump or log has all.",
            state.waves_without_details});
}

}  // namespace wavelens::importers
