#include "analysis/explain/rules/page_faults.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace wavelens::analysis::explain {
namespace {

Refaults count_refaults(const Inquiry& inquiry) {
  constexpr double kSmallestPage = 4096;
  constexpr double kLeastRounds = 4;
  std::map<uint32_t, double> peaks = inquiry.resident_peaks();
  Refaults refaults;
  for (const auto& [process, faults] : inquiry.rises_of(counter::kFaults)) {
    const double pages = peaks[process] / kSmallestPage;
    if (pages == 0 || faults < kLeastRounds * pages) continue;
    refaults.count += faults - pages;
    refaults.resident_peak += peaks[process];
  }
  return refaults;
}

double kernel_share(const model::Run& run) {
  const auto time = [&](std::string_view key) {
    return std::max(static_cast<double>(run.number_fact(key).value_or(0)), 0.0);
  };
  const double system = time(format::fact::kSystemNs);
  return system / std::max(system + time(format::fact::kUserNs), 1.0);
}

bool returns_pages(const Inquiry& inquiry, const Activity& activity) {
  const Places& places = inquiry.places;
  return places.is_for(activity.stack, purpose::kReturnsPages) &&
         places.is_for(activity.stack, purpose::kAllocates) &&
         !places.is_for(activity.stack, purpose::kCallsGpu) && inquiry.is_work(activity);
}

}  // namespace

bool may_fault(const Inquiry& inquiry, const Activity& activity) {
  constexpr Purposes kEntersKernel = purpose::kAllocates | purpose::kMovesBytes | purpose::kSleeps |
                                     purpose::kAwaits | purpose::kLocks | purpose::kTakesGil |
                                     purpose::kCallsGpu | purpose::kCallsMpi;
  return activity.state == State::kRunning && inquiry.is_work(activity) &&
         !inquiry.places.is_for(activity.stack, kEntersKernel);
}

Refaults estimate_refaults(const Inquiry& inquiry) {
  constexpr double kSlowestFault = 5 * kMicrosecond;
  constexpr double kFaultOverRelease = 20;  // at most, since each page must be unmapped too
  Refaults refaults = count_refaults(inquiry);
  double running = 0;
  for (const Thread& thread : inquiry.study.threads) running += thread.cpu_time;
  const double in_kernel = kernel_share(inquiry.run) * running;
  if (refaults.count == 0 || !inquiry.is_worth(in_kernel)) return {};
  double touching = 0;
  Tally returning;
  for (const Thread& thread : inquiry.study.threads) {
    for (const Piece& piece : thread.pieces) {
      if (piece.state != State::kRunning) continue;
      const Activity activity = inquiry.activity_of(thread, piece);
      touching += may_fault(inquiry, activity) ? length_of(piece) : 0;
      if (returns_pages(inquiry, activity)) returning.add(piece.stack, piece.length());
    }
  }
  const double unaccounted = in_kernel - (running - touching);
  const double time = std::min(unaccounted, refaults.count * kSlowestFault);
  if (!inquiry.is_worth(time) || time > kFaultOverRelease * returning.total()) return {};
  refaults.returner = returning.heaviest(inquiry.places);
  refaults.share = time / touching;
  return refaults;
}

}  // namespace wavelens::analysis::explain
