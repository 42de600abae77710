// Tasks that are each waited for before the next is handed out.
#include <algorithm>
#include <set>

#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {
namespace {

Tally waits_for_tasks(const Inquiry& inquiry) {
  Tally waits;
  for (const Edge& edge : inquiry.study.graph.edges()) {
    if (inquiry.places.is_for(edge.stack, purpose::kAwaitsOneTask))
      waits.add(edge.stack, edge.wait().length());
  }
  return waits;
}

// Those that mostly work in the function, and leave the waiting to others.
std::vector<const Thread*> workers_in(const Inquiry& inquiry, model::FunctionId function) {
  const auto runs_there = [&](const Piece& piece) {
    return piece.state == State::kRunning && inquiry.places.function_of(piece.stack) == function;
  };
  std::vector<const Thread*> workers;
  for (const Thread& thread : inquiry.study.threads) {
    if ((thread.purposes & purpose::kAwaitsOneTask) == 0 && time_of(thread, runs_there) > thread.cpu_time / 2)
      workers.push_back(&thread);
  }
  return workers;
}

// The threads of one Python process would take turns at its GIL instead.
size_t count_independent(const std::vector<const Thread*>& workers, bool is_python) {
  std::set<uint32_t> processes;
  for (const Thread* worker : workers) processes.insert(worker->process);
  return is_python ? processes.size() : workers.size();
}

// A future may be one of many that are under way, unless each task's thread began only after the one before
// had ended. The workers of Python's pools live on, and get tasks by turns: if one has nearly all the work,
// its task was just the longest.
bool take_turns(const Inquiry& inquiry, const std::vector<const Thread*>& workers, const Tally::Spot& work,
                StackId wait) {
  if (!inquiry.places.is_in_python(wait)) return most_alive(workers) == 1;
  const auto is_there = [&](StackId stack) { return inquiry.places.function_of(stack) == work.function; };
  double all = 0;
  for (const Thread* worker : workers) all += worker->cpu_time;
  return std::ranges::max(workers, {}, &Thread::cpu_time)->cpu_time < 0.8 * all &&
         inquiry.overlap(workers, is_there) < work.time / 10;
}

}  // namespace

void find_workers_by_turns(Inquiry& inquiry) {
  const Places& places = inquiry.places;
  const Tally::Spot wait = waits_for_tasks(inquiry).heaviest(places);
  if (!inquiry.is_worth(wait.time, 0.25) || inquiry.has_any("lock_contention")) return;
  const auto computes = [&](const Activity& each) {
    return each.state == State::kRunning && inquiry.is_work(each) &&
           !places.is_for(each.stack, purpose::kLoadsData);
  };
  const Tally::Spot work = inquiry.on_path(computes).heaviest(places);
  const std::vector<const Thread*> workers = workers_in(inquiry, work.function);
  if (!inquiry.is_worth(work.time, 0.25) || wait.time < work.time / 2 || workers.size() < 2 ||
      !take_turns(inquiry, workers, work, wait.stack))
    return;
  // That is only how it looks to the rule for teams.
  std::erase_if(inquiry.result.findings, [&](const Finding& other) {
    return other.kind == "thread_imbalance" && places.function_of(other.stack) == work.function;
  });
  const size_t independent = count_independent(workers, places.is_in_python(work.stack));
  const double at_once = std::min(static_cast<double>(independent), inquiry.processors(workers).value_or(1));
  if (at_once < 2) return;
  const auto is_there = [&](const Activity& each) {
    return computes(each) && places.function_of(each.stack) == work.function;
  };
  inquiry.report(
      {"serial_section",
       inquiry.study.saving(inquiry.without(is_there, 1 - 1 / at_once)),
       wait.stack,
       fmt::format("{} waits for each task before it starts the next", inquiry.name(wait.stack)),
       {fmt::format("{} workers take turns in {}, for {} of the critical path. {:.0f} could run at once.",
                    count_text(static_cast<double>(workers.size())), inquiry.name(work.stack),
                    inquiry.share(work.time), at_once)},
       fmt::format("If the tasks do not need each other's results, {}",
                   places.is_in_python(wait.stack)
                       ? "use the pool's map, or hand them all out before you wait."
                       : "start them all, keep their futures, and only then "
                         "wait. To drop one of std::async waits for it."),
       "timeline"});
}

}  // namespace wavelens::analysis::explain
