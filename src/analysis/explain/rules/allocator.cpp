// Memory that is allocated and freed again and again.
#include <algorithm>
#include <numeric>

#include "analysis/explain/rules/page_faults.hpp"
#include "analysis/explain/rules/rules.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis::explain {
namespace {

double sum_without_longest(std::vector<double> times, ptrdiff_t few) {
  if (std::ssize(times) <= few) return 0;
  std::ranges::nth_element(times, times.begin() + few, std::greater());
  return std::accumulate(times.begin() + few, times.end(), 0.0);
}

// A few slow calls are a runtime setting itself up.
bool keeps_allocating_on_gpu(const Inquiry& inquiry) {
  constexpr ptrdiff_t kCallsToSetUp = 10;
  std::vector<double> times;
  for (const Thread& thread : inquiry.study.threads) {
    for (const Call* call : thread.calls) {
      if (!inquiry.places.is_for(call->stack, purpose::kAllocates)) continue;
      if (!inquiry.activity_of(thread, {*call, call->stack}).is_start_up) times.push_back(length_of(*call));
    }
  }
  return inquiry.is_worth(sum_without_longest(std::move(times), kCallsToSetUp));
}

// To map or unmap a few large arrays takes long too, but is done once. Samples do not tell calls apart, so an
// unbroken stretch in one system call counts as one.
bool is_repeated(const Inquiry& inquiry, const Tally& allocating) {
  constexpr ptrdiff_t kFewArrays = 4;
  std::vector<double> calls;
  StackId last = 0;
  inquiry.study.for_each_step([&](const Step& step) {
    const bool goes_on = std::exchange(last, step.stack) == step.stack;
    if (step.work != nullptr ||
        !inquiry.places.is_for(step.stack, purpose::kMapsPages | purpose::kReturnsPages))
      return;
    (goes_on && !calls.empty() ? calls.back() : calls.emplace_back()) += length_of(step);
  });
  const double once =
      std::accumulate(calls.begin(), calls.end(), 0.0) - sum_without_longest(calls, kFewArrays);
  return inquiry.is_worth(allocating.total() - once);
}

// On any thread. Freeing a block costs a good part of what allocating it does.
bool frees_much(const Inquiry& inquiry, const ActivityTest& allocates) {
  constexpr double kLeastShare = 0.02;
  double all = 0;
  double freeing = 0;
  for (const Thread& thread : inquiry.study.threads) {
    for (const Piece& piece : thread.pieces) {
      if (!inquiry.places.is_for(piece.stack, purpose::kAllocates)) continue;
      if (!allocates(inquiry.activity_of(thread, piece))) continue;
      all += length_of(piece);
      freeing += inquiry.places.is_for(piece.stack, purpose::kFrees) ? length_of(piece) : 0;
    }
  }
  return freeing >= kLeastShare * all;
}

void tell_of_blocks(Inquiry& inquiry, const Tally::Spot& spot, Finding& finding) {
  const Volume volume = inquiry.volume_at(inquiry.study.events.allocations, spot.function);
  if (volume.calls > 0) {
    finding.evidence.push_back(fmt::format("It allocated {} blocks, of {} on average.",
                                           count_text(volume.calls),
                                           bytes_text(volume.bytes / volume.calls)));
  } else if (inquiry.run.fact(format::fact::kHeap).empty() &&
             !inquiry.places.is_for(spot.stack, purpose::kCallsGpu)) {
    inquiry.ask("how many blocks are allocated, and how large", "--heap");
  }
}

void tell_of_refaults(const Inquiry& inquiry, const Refaults& refaults, Finding& finding) {
  finding.evidence.push_back(fmt::format(
      "Memory goes back to the kernel, and is touched again: a process that was never seen with over {} had "
      "{} page faults. The needless ones have {}, in the code that touches it.",
      bytes_text(refaults.resident_peak), count_text(refaults.count), inquiry.share(refaults.path_time)));
  // What unmaps memory by itself does not heed glibc's settings.
  const StackId entry = inquiry.places.until(refaults.freeing_spot.stack, purpose::kAllocates);
  if (inquiry.places.is_for(entry, purpose::kReturnsPages)) {
    finding.remedy =
        "Map or allocate it once outside the loop, and use it again. If each mapping is a new part of a "
        "file, its faults would stay: try reading or writing it in large blocks instead.";
    return;
  }
  finding.remedy +=
      " Or have glibc keep what is freed: set MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=4000000000.";
  if (refaults.is_off_main_thread)
    finding.remedy += " Off the main thread, blocks of 64 MiB or more need MALLOC_ARENA_MAX=1 too.";
}

// Pages that go back to the kernel cost far more when they return.
void tell_of_uncounted_faults(const Inquiry& inquiry, const Tally::Spot& spot, Finding& finding) {
  if (!inquiry.places.is_for(spot.stack, purpose::kReturnsPages)) return;
  const double faults = inquiry.on_path(&Activity::is_fault).total();
  if (!inquiry.run.fact(format::fact::kAttachedPid).empty() || inquiry.resident_peaks().empty()) {
    finding.evidence.emplace_back(
        "It gives memory back to the kernel, and page faults on that may cost several times as much. They "
        "are counted only for a program that wavelens starts, with counters on.");
  } else if (inquiry.is_worth(faults)) {
    finding.evidence.push_back(fmt::format(
        "It gives memory back to the kernel, and page faults have {}. The saving leaves those out, as "
        "many may be on memory that is needed once, so it may be far larger.",
        inquiry.share(faults)));
  }
}

Finding churn_at(const Inquiry& inquiry, const Tally::Spot& spot, const ActivityTest& allocates,
                 double all_time, bool frees) {
  const Tally own = inquiry.on_path([&](const Activity& each) {
    return allocates(each) && inquiry.places.function_of(each.stack) == spot.function;
  });
  Finding finding{
      "allocator_churn",
      0,
      spot.stack,
      fmt::format("{} keeps allocating {}memory", inquiry.name(spot.stack), frees ? "and freeing " : ""),
      {fmt::format("The allocator has {} of the critical path, and {} of that is for {}.",
                   inquiry.share(all_time), time_text(own.total()), inquiry.name(spot.stack))},
      frees ? "Allocate once outside the loop and use the memory again, or take it from a pool."
            : "Allocate many blocks at once, as one array or from an arena.",
      "source"};
  if (!frees)
    finding.evidence.emplace_back(
        "It frees next to nothing, so its page faults would stay, and are left out.");
  return finding;
}

}  // namespace

void find_allocator_churn(Inquiry& inquiry) {
  const Purposes ignored = keeps_allocating_on_gpu(inquiry) ? 0 : Purposes{purpose::kCallsGpu};
  const auto is_in_allocator = [&](const Activity& each) {
    return inquiry.places.is_for(each.stack, purpose::kAllocates) &&
           !inquiry.places.is_for(each.stack, ignored);
  };
  const Refaults refaults = find_refaults(inquiry);
  if (!inquiry.is_worth(inquiry.on_path(is_in_allocator).total() + refaults.path_time, 0.1)) return;
  const bool frees = refaults.path_time > 0 || frees_much(inquiry, is_in_allocator);
  // Memory that is kept must be faulted in once, whoever allocates it.
  const auto allocates = [&](const Activity& each) {
    return is_in_allocator(each) && (frees || !each.is_fault);
  };
  const Tally tally = inquiry.on_path(allocates);
  if (!inquiry.is_worth(tally.total() + refaults.path_time, 0.1)) return;
  if (refaults.path_time == 0 && !is_repeated(inquiry, tally)) return;
  const Tally::Spot spot =
      refaults.path_time > tally.total() ? refaults.freeing_spot : tally.heaviest(inquiry.places);
  Finding finding = churn_at(inquiry, spot, allocates, tally.total(), frees);
  finding.saving = inquiry.study.saving(without_refaults(inquiry, refaults, inquiry.without(allocates)));
  if (refaults.path_time > 0) {
    tell_of_refaults(inquiry, refaults, finding);
  } else {
    tell_of_uncounted_faults(inquiry, spot, finding);
  }
  tell_of_blocks(inquiry, spot, finding);
  inquiry.report(std::move(finding));
  inquiry.are_faults_explained = refaults.path_time > 0 && inquiry.has_any("allocator_churn");
}

}  // namespace wavelens::analysis::explain
