#include "analysis/views.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

namespace wavelens::analysis {
namespace {

constexpr uint8_t kTree = View::kMetric | View::kDepth;
constexpr uint8_t kList = View::kMetric | View::kSort;

constexpr View kViews[] = {
    {views::kSummary, "what ran, the top functions, the hot path, and what was lost", kList, {.rows = 10}},
    {views::kTopDown, "the call tree, from main to its callees", kTree, {.min_percent = 1}},
    {views::kBottomUp,
     "the functions that did the work, and who called them",
     kTree,
     {.rows = 60, .depth = 5}},
    {views::kFlat, "one row for each function", kList, {.rows = 40}},
    {views::kLines, "one row for each source line", kList, {.rows = 40}},
    {views::kThreads, "one row for each thread", View::kMetric, {.rows = 40}},
    {views::kKernels, "GPU kernels and copies, and the call paths that launched them", 0, {.rows = 20}},
    {"devices",
     "each GPU's time in compute, copies and communication, and why it was idle",
     0,
     {.rows = 10},
     &kDevicesSheet},
    {"copies", "GPU copies and their bandwidth, by direction and call path", 0, {.rows = 15}, &kCopiesSheet},
    {"gpu-api", "the calls of GPU runtimes, and collectives", 0, {.rows = 15}, &kGpuApiSheet},
    {"gpu-memory", "GPU memory in use, and who allocated it", 0, {.rows = 15}, &kGpuMemorySheet},
    {"gpu-counters", "the hardware counters of each GPU kernel", 0, {.rows = 40}, &kGpuCountersSheet},
    {"roofline", "how near each GPU kernel comes to the GPU's peaks", 0, {.rows = 15}, &kRooflineSheet},
    {"waves", "every wave of a thread trace, and their sums by kernel", 0, {.rows = 24}, &kWavesSheet},
    {"wave-code",
     "hits, latency, stall and idle of each traced instruction",
     View::kWave,
     {.rows = 20},
     &kWaveCodeSheet},
    {"wave-steps",
     "one wave's instructions in the order that they ran",
     View::kWave,
     {.rows = 60},
     &kWaveStepsSheet},
    {"wave-states", "wave states and occupancy over time", 0, {.rows = 20}, &kWaveStatesSheet},
    {"wave-counters",
     "a thread trace's counters over time",
     View::kMetric,
     {.rows = 40},
     &kWaveCountersSheet},
    {"ranks", "which ranks made the others wait, where, and which never came", 0, {.rows = 8}, &kRanksSheet},
    {"mpi", "MPI calls, by name and by call path", 0, {.rows = 15}, &kMpiSheet},
    {"messages", "who sent how much to whom, and the sizes of messages", 0, {.rows = 32}, &kMessagesSheet},
    {"openmp", "OpenMP's regions, and the code that left threads idle", 0, {.rows = 10}, &kOpenMpSheet},
    {"spread",
     "the call tree, with each node's range over ranks or threads",
     kTree | View::kAcross,
     {.min_percent = 1},
     &kSpreadSheet},
    {"waiting",
     "each thread's time on and off the CPU, and where it waited",
     0,
     {.rows = 15},
     &kWaitingSheet},
    {"locks", "who waited for each lock, and who held it", 0, {.rows = 4}, &kLocksSheet},
    {"heap", "allocations, the peak and leaks, by call path", 0, {.rows = 10}, &kHeapSheet},
    {"io", "reads and writes, by file and by call path", 0, {.rows = 15}, &kIoSheet},
    {"events",
     "the totals of perf events, and the functions that caused them",
     View::kMetric,
     {.rows = 20},
     &kEventsSheet},
    {"counters", "CPU use, memory, disks and network over time", 0, {.rows = 50}, &kCountersSheet},
    {"causal", "what speeding up each function or line would gain", 0, {.rows = 40}, &kCausalSheet},
    {"regions", "the regions and marks that the program made", 0, {.rows = 30}, &kRegionsSheet},
    {"calls",
     "each traced function's calls, their time and its percentiles",
     View::kSort,
     {.rows = 40},
     &kCallsSheet},
    {"coverage",
     "which traced functions were called, never called, or skipped",
     0,
     {.rows = 30},
     &kCoverageSheet},
    {"faults", "where and why the program crashed or hung", View::kWave, {.rows = 5}, &kFaultsSheet},
    {"findings", "what to fix, by the time that it would save", 0, {.rows = 5}, &kFindingsSheet},
    {"critical-path", "the chain of work that set the run's length", 0, {.rows = 15}, &kCriticalPathSheet},
};

}  // namespace

std::span<const View> all_views() {
  return kViews;
}

const View& find_view(std::string_view name) {
  for (const View& view : kViews) {
    if (view.name == name) return view;
  }
  throw UsageError(fmt::format("there is no view '{}'", name), "See 'wavelens report --help'.");
}

}  // namespace wavelens::analysis
