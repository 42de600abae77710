// The views that are sheets. Each is defined in the file of its name, and has a row in views.cpp.
#pragma once

#include "analysis/selection.hpp"
#include "analysis/sheets/sheet.hpp"

namespace wavelens::analysis {

struct ReportRequest;

struct SheetView {
  bool (*has_data)(const model::Run& run);
  Sheet (*make)(const Selection& selection, const ReportRequest& request);
};

extern const SheetView kDevicesSheet;
extern const SheetView kCopiesSheet;
extern const SheetView kGpuApiSheet;
extern const SheetView kGpuMemorySheet;
extern const SheetView kGpuCountersSheet;
extern const SheetView kRooflineSheet;
extern const SheetView kWavesSheet;
extern const SheetView kWaveCodeSheet;
extern const SheetView kWaveStepsSheet;
extern const SheetView kWaveStatesSheet;
extern const SheetView kWaveCountersSheet;
extern const SheetView kRanksSheet;
extern const SheetView kMpiSheet;
extern const SheetView kMessagesSheet;
extern const SheetView kOpenMpSheet;
extern const SheetView kSpreadSheet;
extern const SheetView kWaitingSheet;
extern const SheetView kLocksSheet;
extern const SheetView kHeapSheet;
extern const SheetView kIoSheet;
extern const SheetView kEventsSheet;
extern const SheetView kCountersSheet;
extern const SheetView kCausalSheet;
extern const SheetView kRegionsSheet;
extern const SheetView kCallsSheet;
extern const SheetView kCoverageSheet;
extern const SheetView kFaultsSheet;
extern const SheetView kFindingsSheet;
extern const SheetView kCriticalPathSheet;

}  // namespace wavelens::analysis
