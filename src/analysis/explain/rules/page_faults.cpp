#include "analysis/explain/rules/page_faults.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace wavelens::analysis::explain {
namespace {

// One process's.
struct Paging {
  double fault_time = 0;
  double path_time = 0;  // of that
  Tally returning;
  double returning_off_main = 0;
  int returns = 0;  // that samples tell apart
};

// A fault in the program's own code. Those inside the allocator are part of its time.
bool is_touch(const Inquiry& inquiry, const Thread& thread, const Piece& piece) {
  return piece.is_fault && !inquiry.places.is_for(piece.stack, purpose::kAllocates | purpose::kCallsGpu) &&
         inquiry.is_work(inquiry.activity_of(thread, piece));
}

bool returns_pages(const Inquiry& inquiry, const Thread& thread, const Piece& piece) {
  const Places& places = inquiry.places;
  return piece.state == State::kRunning && places.is_for(piece.stack, purpose::kReturnsPages) &&
         places.is_for(piece.stack, purpose::kAllocates) && !places.is_for(piece.stack, purpose::kCallsGpu) &&
         inquiry.is_work(inquiry.activity_of(thread, piece));
}

std::map<uint32_t, Paging> paging_by_process(const Inquiry& inquiry) {
  std::map<uint32_t, Paging> processes;
  for (const Thread& thread : inquiry.study.threads) {
    Paging& paging = processes[thread.process];
    for (const Piece& piece : thread.pieces) {
      paging.fault_time += is_touch(inquiry, thread, piece) ? length_of(piece) : 0;
      if (!returns_pages(inquiry, thread, piece)) continue;
      ++paging.returns;
      paging.returning.add(piece.stack, piece.length());
      paging.returning_off_main += thread.is_main ? 0 : length_of(piece);
    }
  }
  inquiry.study.for_each_step([&](const Step& step) {
    const Thread* thread = inquiry.study.thread_of(step.track);
    if (thread != nullptr && is_touch(inquiry, *thread, step))
      processes[thread->process].path_time += length_of(step);
  });
  return processes;
}

// How often a process has faulted in all that it holds. A fault on a huge page counts as one, but takes as
// long as many.
double rounds_of(double faults, double fault_time, double resident_peak) {
  constexpr double kSmallestPage = 4096;
  constexpr double kSlowestFault = 5 * kMicrosecond;
  return resident_peak <= 0 ? 0
                            : std::max(faults, fault_time / kSlowestFault) * kSmallestPage / resident_peak;
}

}  // namespace

Refaults find_refaults(const Inquiry& inquiry) {
  constexpr double kLeastRounds = 4;
  constexpr double kFaultOverRelease = 20;  // at most, since each page must be unmapped too
  Refaults refaults;
  if (!inquiry.is_worth(inquiry.on_path(&Activity::is_fault).total())) return refaults;
  std::map<uint32_t, double> peaks = inquiry.resident_peaks();
  std::map<uint32_t, double> faults = inquiry.rises_of(counter::kFaults);
  double longest = 0;
  for (const auto& [process, paging] : paging_by_process(inquiry)) {
    const double rounds = rounds_of(faults[process], paging.fault_time, peaks[process]);
    const bool keeps_returning =
        paging.returns >= kLeastRounds && paging.fault_time <= kFaultOverRelease * paging.returning.total();
    if (rounds < kLeastRounds || !keeps_returning) continue;
    refaults.shares[process] = 1 - 1 / rounds;
    refaults.path_time += refaults.shares[process] * paging.path_time;
    if (paging.path_time <= longest) continue;
    longest = paging.path_time;
    refaults.count = faults[process];
    refaults.resident_peak = peaks[process];
    refaults.freeing_spot = paging.returning.heaviest(inquiry.places);
    refaults.is_off_main_thread = paging.returning_off_main > paging.returning.total() / 4;
  }
  return inquiry.is_worth(refaults.path_time) ? refaults : Refaults();
}

Change without_refaults(const Inquiry& inquiry, const Refaults& refaults, Change change) {
  for (const Thread& thread : inquiry.study.threads) {
    const auto share = refaults.shares.find(thread.process);
    if (share == refaults.shares.end()) continue;
    for (const Piece& piece : thread.pieces) {
      if (is_touch(inquiry, thread, piece)) change.cut(thread.track, piece, share->second);
    }
  }
  return change;
}

}  // namespace wavelens::analysis::explain
