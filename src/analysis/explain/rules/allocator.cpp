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
  std::vector<double> times;
  for (const Call& call : inquiry.study.events.calls) {
    if (inquiry.places.is_for(call.stack, purpose::kAllocates)) times.push_back(length_of(call));
  }
  return inquiry.is_worth(sum_without_longest(std::move(times), 10));
}

// To give a few large arrays back takes long too, but is done once.
bool is_repeated(const Inquiry& inquiry, const Tally& allocating) {
  std::vector<double> times;
  inquiry.study.for_each_step([&](const Step& step) {
    if (step.work == nullptr && inquiry.places.is_for(step.stack, purpose::kReturnsPages))
      times.push_back(length_of(step));
  });
  const double once = std::accumulate(times.begin(), times.end(), 0.0) - sum_without_longest(times, 4);
  return inquiry.is_worth(allocating.total() - once);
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
      "Memory goes back to the kernel, and is touched again: a process with only {} in use had {} page "
      "faults. "
      "The needless ones have {}, in the code that touches it.",
      bytes_text(refaults.resident_peak), count_text(refaults.count), inquiry.share(refaults.path_time)));
  // What unmaps memory by itself does not heed glibc's settings.
  const StackId entry = inquiry.places.until(refaults.returner.stack, purpose::kAllocates);
  if (inquiry.places.is_for(entry, purpose::kReturnsPages)) {
    finding.remedy = "Map or allocate it once outside the loop, and use it again.";
    return;
  }
  finding.remedy +=
      " Or have glibc keep what is freed: set MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=4000000000.";
  if (refaults.is_off_main_thread)
    finding.remedy += " Off the main thread, blocks of 64 MiB or more need MALLOC_ARENA_MAX=1 too.";
}

// Pages that go back to the kernel cost far more when they return.
void warn_of_unmeasured_faults(const Inquiry& inquiry, const Tally::Spot& spot, Finding& finding) {
  const bool is_measured =
      inquiry.run.fact(format::fact::kAttachedPid).empty() && !inquiry.resident_peaks().empty();
  if (is_measured || !inquiry.places.is_for(spot.stack, purpose::kReturnsPages)) return;
  finding.evidence.emplace_back(
      "It gives memory back to the kernel, and page faults on that may cost several times as much. They are "
      "counted only for a program that wavelens starts, with counters on.");
}

}  // namespace

void find_allocator_churn(Inquiry& inquiry) {
  const Purposes ignored = keeps_allocating_on_gpu(inquiry) ? 0 : Purposes{purpose::kCallsGpu};
  const auto allocates = [&](const Activity& each) {
    return inquiry.places.is_for(each.stack, purpose::kAllocates) &&
           !inquiry.places.is_for(each.stack, ignored);
  };
  const Tally tally = inquiry.on_path(allocates);
  const Refaults refaults = find_refaults(inquiry);
  if (!inquiry.is_worth(tally.total() + refaults.path_time, 0.1)) return;
  if (refaults.path_time == 0 && !is_repeated(inquiry, tally)) return;
  const Tally::Spot spot =
      refaults.path_time > tally.total() ? refaults.returner : tally.heaviest(inquiry.places);
  Finding finding{"allocator_churn",
                  inquiry.study.saving(without_refaults(inquiry, refaults, inquiry.without(allocates))),
                  spot.stack,
                  fmt::format("{} keeps allocating and freeing memory", inquiry.name(spot.stack))};
  const Tally own = inquiry.on_path([&](const Activity& each) {
    return allocates(each) && inquiry.places.function_of(each.stack) == spot.function;
  });
  finding.evidence = {fmt::format("The allocator has {} of the critical path, and {} of that is for {}.",
                                  inquiry.share(tally.total()), time_text(own.total()),
                                  inquiry.name(spot.stack))};
  finding.remedy = "Allocate once outside the loop and use the memory again, or take it from a pool.";
  if (refaults.path_time > 0) tell_of_refaults(inquiry, refaults, finding);
  warn_of_unmeasured_faults(inquiry, spot, finding);
  tell_of_blocks(inquiry, spot, finding);
  finding.view = "source";
  inquiry.report(std::move(finding));
  inquiry.are_faults_taken = refaults.path_time > 0 && inquiry.has_any("allocator_churn");
}

}  // namespace wavelens::analysis::explain
