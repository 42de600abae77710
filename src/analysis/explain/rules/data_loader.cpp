// A loop that waits for a framework's input pipeline.
#include <algorithm>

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
    if (thread->launching.length() > 0 || (thread->is_main && thread->family == thread->process))
      waits.add(edge.stack, edge.wait().length());
  }
  return waits;
}

// As a loader does for each epoch, unless it is told to keep them.
bool replaces_workers(const Study& study) {
  int64_t last_start = INT64_MIN;
  int64_t first_end = INT64_MAX;
  for (const Thread& thread : study.threads) {
    if (!thread.is_main || (thread.purposes & purpose::kUsesWorkers) == 0) continue;
    last_start = std::max(last_start, thread.life.start);
    first_end = std::min(first_end, thread.life.end);
  }
  return last_start > first_end;
}

std::string_view remedy_for_workers(const Inquiry& inquiry, double loading, int64_t saving) {
  const bool makes_little = time_on_path(inquiry, purpose::kMakesSamples) < static_cast<double>(saving) / 2;
  if (time_on_path(inquiry, purpose::kManagesWorkers) > loading / 2 ||
      (makes_little && replaces_workers(inquiry.study)))
    return "Most of that starts or stops its workers. Keep them, as with persistent_workers=True, or use "
           "fewer.";
  const Tally queued = inquiry.on_path([&](const Activity& each) {
    return each.state == State::kRunnable && inquiry.places.is_for(each.stack, purpose::kLoadsData);
  });
  if (queued.total() > loading / 3) {
    return "Its workers queue for processors, so more of them would not help. Give the job more processors, "
           "or "
           "make each sample cheaper by preparing it ahead.";
  }
  return "Give the loader more workers, up to one for each processor, or make each sample cheaper by "
         "preparing it ahead.";
}

}  // namespace

void find_data_loader(Inquiry& inquiry) {
  const Places& places = inquiry.places;
  const auto loads = [&](const Activity& each) { return places.is_for(each.stack, purpose::kLoadsData); };
  const Tally loading = inquiry.on_path(loads);
  if (!inquiry.is_worth(loading.total(), 0.1)) return;
  Change change = inquiry.without(loads);
  change.lifts = [&](const Edge& edge) { return places.is_for(edge.stack, purpose::kLoadsData); };
  const int64_t saving = inquiry.study.saving(std::move(change));

  const Tally waits = waits_for_batches(inquiry);
  const bool has_workers =
      std::max(waits.total(), time_on_path(inquiry, purpose::kUsesWorkers)) > loading.total() / 2;
  const StackId hottest = loading.heaviest(places).stack;
  const bool has_gpu = !inquiry.study.events.work.empty();
  Finding finding{
      "data_loader",
      saving,
      places.until(has_workers && waits.total() > 0 ? waits.heaviest(places).stack : hottest,
                   purpose::kLoadsData),
      has_gpu ? "The GPU is starved: it waits for the data loader" : "The loop waits for its data loader",
      {fmt::format("Loading has {} of the critical path, most of all in {}.", inquiry.share(loading.total()),
                   inquiry.name(hottest))},
      std::string(has_workers
                      ? remedy_for_workers(inquiry, loading.total(), saving)
                      : "Load in worker processes while the model works, as with DataLoader(num_workers=4, "
                        "pin_memory=True), or prepare the samples ahead."),
      "timeline"};
  if (has_gpu) finding.evidence.push_back(gpu_idle_text(inquiry));
  inquiry.report(std::move(finding));
}

}  // namespace wavelens::analysis::explain
