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

// What workers cost the critical path, whether they make few batches or many.
struct Start {
  double managing = 0;  // in their parent
  double booting = 0;   // before they serve, which is long only for one that was spawned
  Tally preparing;      // since: imports, and the user's own set-up

  double total() const { return managing + booting + preparing.total(); }
};

Start start_of_workers(const Inquiry& inquiry) {
  const Places& places = inquiry.places;
  Start start{time_on_path(inquiry, purpose::kManagesWorkers), 0, inquiry.on_path([&](const Activity& each) {
                return !places.is_for(each.stack, purpose::kMakesSamples) &&
                       places.calls_back(each.stack, purpose::kServesBatches);
              })};
  for (const auto& [stack, time] : inquiry.start_up_of_workers.by_stack()) {
    if (places.is_for(stack, purpose::kServesBatches)) {
      start.preparing.add(stack, std::llround(time));
    } else {
      start.booting += time;
    }
  }
  return start;
}

std::string remedy_for_starting(const Inquiry& inquiry, const std::vector<const Thread*>& workers,
                                const Start& start) {
  std::string remedy;
  if (start.preparing.total() > start.total() / 2) {
    remedy = fmt::format(
        "Each worker imports or prepares something, most of all in {}. Do that once, before they are "
        "forked. ",
        inquiry.name(start.preparing.heaviest(inquiry.places).stack));
  } else if (start.booting > start.total() / 2) {
    remedy = "Have its workers forked, since one that is spawned imports everything again. ";
  }
  // A profiler's trace may show no worker at all. And those that follow others may be another loader's.
  if (workers.empty() || std::ssize(workers) > most_alive(workers))
    remedy +=
        "If a loader starts its workers again in each epoch, keep them, as with persistent_workers=True. ";
  return remedy + "If its samples are cheap, use fewer workers or none.";
}

// The saving is in starting workers, in their making of samples, or else in the way from them to the loop.
void advise_on_workers(const Inquiry& inquiry, const std::vector<const Thread*>& workers, Finding& finding) {
  const Start start = start_of_workers(inquiry);
  const double starting = start.total();
  const double making = time_on_path(inquiry, purpose::kMakesSamples);
  const double passing = workers.empty() ? 0 : static_cast<double>(finding.saving) - starting - making;
  if (inquiry.is_worth(starting))
    finding.evidence.push_back(
        fmt::format("Starting and stopping its workers has {}.", inquiry.share(starting)));
  // Much that a start costs comes later, as the wait for a first batch and as faults on the parent's pages.
  if (starting > making && starting > passing / 2) {
    finding.remedy = remedy_for_starting(inquiry, workers, start);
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
  const double start_up = inquiry.start_up_of_workers.total();
  if (!inquiry.is_worth(loading.total() + start_up, 0.1)) return;
  const std::vector<const Thread*> workers = workers_of(inquiry.study);
  const int64_t saving = inquiry.study.saving(without_loading(inquiry, workers, loads));

  const Tally waits = waits_for_batches(inquiry);
  const double with_workers = time_on_path(inquiry, purpose::kUsesWorkers) + start_up;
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
  if (loading.total() > start_up / 10) {
    const bool is_in_loop = places.function_of(hottest) == places.function_of(finding.stack);
    finding.evidence.push_back(fmt::format("Loading has {} of the critical path{}.",
                                           inquiry.share(loading.total()),
                                           is_in_loop ? "" : ", most of all in " + inquiry.name(hottest)));
  }
  if (has_workers) advise_on_workers(inquiry, workers, finding);
  if (has_gpu) finding.evidence.push_back(gpu_idle_text(inquiry));
  inquiry.report(std::move(finding));
}

}  // namespace wavelens::analysis::explain
