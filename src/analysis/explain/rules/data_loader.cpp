// A loop that waits for a framework's input pipeline.
#include <algorithm>
#include <cmath>

#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {
namespace {

double time_on_path(const Inquiry& inquiry, Purposes purposes) {
  return inquiry.on_path([&](const Activity& each) { return inquiry.places.is_for(each.stack, purposes); })
      .total();
}

// The waits of the loop that asks for batches, which the path may only pass on its way to a worker.
Tally waits_for_batches(const Inquiry& inquiry) {
  Tally waits;
  for (const Edge& edge : inquiry.study.graph.edges()) {
    const Thread* thread = inquiry.study.thread_of(edge.to.track);
    if (thread == nullptr || !inquiry.places.is_for(edge.stack, purpose::kLoadsData)) continue;
    if (thread->launching.length() > 0 || (thread->is_main && !thread->is_worker_of_loader()))
      waits.add(edge.stack, edge.wait().length());
  }
  return waits;
}

std::vector<const Thread*> workers_of(const Study& study) {
  std::vector<const Thread*> workers;
  for (const Thread& thread : study.threads) {
    if (thread.is_worker_of_loader()) workers.push_back(&thread);
  }
  return workers;
}

// With batches ready at once, nothing is left of the loop's waits or of what its workers do.
Change without_loading(const Inquiry& inquiry, const std::vector<const Thread*>& workers,
                       const ActivityTest& loads) {
  Change change = inquiry.without(loads);
  for (const Thread* worker : workers) {
    for (const Piece& piece : worker->pieces) {
      if (inquiry.activity_of(*worker, piece).is_start_up) change.cut(worker->track, piece);
    }
  }
  change.lifts = [&](const Edge& edge) { return inquiry.places.is_for(edge.stack, purpose::kLoadsData); };
  return change;
}

std::string_view remedy_for_making(const Inquiry& inquiry, const std::vector<const Thread*>& workers,
                                   double making) {
  const auto share_in = [&](State state) {
    const Tally part = inquiry.on_path([&](const Activity& each) {
      return each.state == state && inquiry.places.is_for(each.stack, purpose::kMakesSamples);
    });
    return part.total() / std::max(making, 1.0);
  };
  if (share_in(State::kBlocked) > 0.5) {
    return "Its workers mostly wait, as for a disk or a network. Give it more of them, even more than there "
           "are processors, or bring the data nearer.";
  }
  if (share_in(State::kRunnable) > 0.33 ||
      most_alive(workers) >= inquiry.processors(workers).value_or(INFINITY)) {
    return "Its workers have no processors to spare, so more of them would not help. Give the job more "
           "processors, or make each sample cheaper by preparing it ahead.";
  }
  return "Give the loader more workers, or make each sample cheaper by preparing it ahead.";
}

// A profiler's trace may show no worker at all.
std::string_view remedy_for_starting(const std::vector<const Thread*>& workers) {
  if (workers.empty() || std::ssize(workers) > most_alive(workers))
    return "Keep its workers from one epoch to the next, as with persistent_workers=True, or use fewer.";
  return "Its workers are slow to start. Have them forked, since one that is spawned imports everything "
         "again. If its samples are cheap, use fewer or none.";
}

// The saving is in starting workers, in their making of samples, or else in the way from them to the loop.
void advise_on_workers(const Inquiry& inquiry, const std::vector<const Thread*>& workers, Finding& finding) {
  const double starting = time_on_path(inquiry, purpose::kManagesWorkers) + inquiry.start_up_of_workers;
  const double making = time_on_path(inquiry, purpose::kMakesSamples);
  const double passing = workers.empty() ? 0 : static_cast<double>(finding.saving) - starting - making;
  if (inquiry.is_worth(starting))
    finding.evidence.push_back(
        fmt::format("Starting and stopping its workers has {}.", inquiry.share(starting)));
  // Much that a start costs comes later, as the wait for a first batch and as faults on the parent's pages.
  if (starting > making && starting > passing / 2) {
    finding.remedy = remedy_for_starting(workers);
  } else if (passing > 2 * making) {
    finding.remedy =
        "Its samples are cheap, and handing the batches over is not. Use fewer and larger batches, or "
        "load without workers.";
  } else {
    finding.remedy = remedy_for_making(inquiry, workers, making);
  }
}

}  // namespace

void find_data_loader(Inquiry& inquiry) {
  const Places& places = inquiry.places;
  const auto loads = [&](const Activity& each) { return places.is_for(each.stack, purpose::kLoadsData); };
  const Tally loading = inquiry.on_path(loads);
  if (!inquiry.is_worth(loading.total() + inquiry.start_up_of_workers, 0.1)) return;
  const std::vector<const Thread*> workers = workers_of(inquiry.study);
  const int64_t saving = inquiry.study.saving(without_loading(inquiry, workers, loads));

  const Tally waits = waits_for_batches(inquiry);
  const double with_workers = time_on_path(inquiry, purpose::kUsesWorkers) + inquiry.start_up_of_workers;
  const bool has_workers = std::max(waits.total(), with_workers) > loading.total() / 2;
  const StackId hottest = loading.heaviest(places).stack;
  const bool has_gpu = !inquiry.study.events.work.empty();
  Finding finding{
      "data_loader",
      saving,
      places.until(has_workers && waits.total() > 0 ? waits.heaviest(places).stack : hottest,
                   purpose::kLoadsData),
      has_gpu ? "The GPU is starved: it waits for the data loader" : "The loop waits for its data loader",
      {},
      "Load in worker processes while the model works, as with DataLoader(num_workers=4, pin_memory=True), "
      "or prepare the samples ahead.",
      "timeline"};
  if (loading.total() > inquiry.start_up_of_workers / 10) {
    finding.evidence.push_back(fmt::format("Loading has {} of the critical path, most of all in {}.",
                                           inquiry.share(loading.total()), inquiry.name(hottest)));
  }
  if (has_workers) advise_on_workers(inquiry, workers, finding);
  if (has_gpu) finding.evidence.push_back(gpu_idle_text(inquiry));
  inquiry.report(std::move(finding));
}

}  // namespace wavelens::analysis::explain
