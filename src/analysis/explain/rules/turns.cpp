// Workers that are each waited for before the next is given anything to do.
#include <algorithm>

#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {
namespace {

struct Workers {
  std::vector<const Thread*> threads;
  double time = 0;  // in the function
  double of_busiest = 0;
};

// Those that mostly work in the function, apart from the thread that hands the work out.
Workers workers_in(const Inquiry& inquiry, model::FunctionId function) {
  Workers workers;
  for (const Thread& thread : inquiry.study.threads) {
    if (thread.is_main && thread.family == thread.process) continue;
    double time = 0;
    for (const Piece& piece : thread.pieces) {
      if (piece.state == State::kRunning && inquiry.places.function_of(piece.stack) == function)
        time += length_of(piece);
    }
    if (time <= thread.cpu_time / 2) continue;
    workers.threads.push_back(&thread);
    workers.time += time;
    workers.of_busiest = std::max(workers.of_busiest, time);
  }
  return workers;
}

// Where one has nearly all the work, the others hardly overlap it either, but that is imbalance.
bool take_turns(const Inquiry& inquiry, const Workers& workers, model::FunctionId function) {
  return workers.of_busiest < 0.75 * workers.time &&
         inquiry.overlap(workers.threads, {function}) < workers.time / 10;
}

// Tasks that follow one another may well need each other's results. Only a pool, or a wait that hides in a
// destructor, shows that they were meant to overlap.
bool are_meant_to_overlap(const Inquiry& inquiry, const Workers& workers, StackId wait) {
  return most_alive(workers.threads) > 1 || inquiry.places.is_for(wait, purpose::kCopiesObject);
}

double could_run_at_once(const Inquiry& inquiry, const Workers& workers) {
  const int pool = most_alive(workers.threads);
  const double count = pool > 1 ? pool : static_cast<double>(workers.threads.size());
  return std::min(count, inquiry.processors(workers.threads).value_or(1));
}

Tally waits_of_first_thread(const Inquiry& inquiry, uint32_t family) {
  Tally waits;
  for (const Edge& edge : inquiry.study.graph.edges()) {
    const Thread* waiter = inquiry.study.thread_of(edge.to.track);
    if (edge.tie == Tie::kThread && edge.stack != 0 && waiter != nullptr && waiter->is_main &&
        waiter->process == family)
      waits.add(edge.stack, edge.wait().length());
  }
  return waits;
}

}  // namespace

void find_workers_by_turns(Inquiry& inquiry) {
  const Places& places = inquiry.places;
  const bool has_other_reason = inquiry.has_any("lock_contention") || inquiry.has_any("gil_contention");
  if (has_other_reason || inquiry.run.is_imported() || !inquiry.study.events.work.empty()) return;
  const auto computes = [&](const Activity& each) {
    return each.state == State::kRunning && inquiry.is_work(each) &&
           !places.is_for(each.stack, purpose::kLoadsData | purpose::kCallsMpi);
  };
  const Tally::Spot spot = inquiry.on_path(computes).heaviest(places);
  if (!inquiry.is_worth(spot.time, 0.25)) return;
  const Workers workers = workers_in(inquiry, spot.function);
  if (!take_turns(inquiry, workers, spot.function)) return;
  const Tally::Spot wait = waits_of_first_thread(inquiry, workers.threads[0]->family).heaviest(places);
  const double at_once = could_run_at_once(inquiry, workers);
  if (wait.time < spot.time / 2 || at_once < 2 || !are_meant_to_overlap(inquiry, workers, wait.stack)) return;
  // That is only how it looks to the rule for teams.
  std::erase_if(inquiry.result.findings,
                [](const Finding& other) { return other.kind == "thread_imbalance"; });
  const auto is_there = [&](const Activity& each) {
    return computes(each) && places.function_of(each.stack) == spot.function;
  };
  inquiry.report(
      {"serial_section",
       inquiry.study.saving(inquiry.without(is_there, 1 - 1 / at_once)),
       wait.stack,
       fmt::format("{} waits for workers that run one at a time", inquiry.name(wait.stack)),
       {fmt::format("{} workers take turns in {}, for {} of the critical path. {:.0f} could run at once.",
                    count_text(static_cast<double>(workers.threads.size())), inquiry.name(spot.stack),
                    inquiry.share(spot.time), at_once)},
       "If the tasks do not need each other's results, start them all and then wait. A discarded std::async "
       "waits at once, and so does Pool.apply.",
       "timeline"});
}

}  // namespace wavelens::analysis::explain
