// Threads that are in each other's way at a lock.
#include <algorithm>
#include <cmath>

#include "analysis/explain/rules/rules.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis::explain {
namespace {

struct Contention {
  Tally waits;
  std::vector<const Thread*> waiters;
  Tally holders;  // what the others were doing as they let go
  int64_t saving = 0;
};

// Threads that no longer wait still need processors for their work.
int64_t bounded_by_processors(const Inquiry& inquiry, const Contention& found, const ActivityTest& is_gone) {
  const std::optional<double> processors = inquiry.processors(found.waiters);
  if (!processors) return found.saving;
  std::map<std::string_view, double> work_by_host;
  for (const Thread* thread : found.waiters) {
    for (const Piece& piece : thread->pieces) {
      if (piece.state == State::kRunning && !is_gone(inquiry.activity_of(*thread, piece)))
        work_by_host[inquiry.run.processes[thread->process].host] += length_of(piece);
    }
  }
  double least = 0;
  for (const auto& [host, work] : work_by_host) least = std::max(least, work / *processors);
  return std::min<int64_t>(found.saving,
                           std::llround(std::max(length_of(inquiry.study.extent) - least, 0.0)));
}

// A thread that is shut out for all of a part of the run has its work beyond that, where no replay sees it.
// The threads would get on faster by the share of their time that they lose.
int64_t saving_by_rate(const Study& study, const Contention& found) {
  double lives = 0;
  std::vector<bool> competes(study.run.tracks.size());
  for (const Thread* thread : found.waiters) {
    lives += length_of(thread->life);
    competes[thread->track] = true;
  }
  double on_path = 0;
  for (const Graph::Stretch& stretch : study.path)
    on_path += competes[stretch.track] ? length_of(stretch) : 0;
  const double most = 1 - 1 / static_cast<double>(found.waiters.size());
  return std::llround(on_path * std::min(found.waits.total() / lives, most));
}

Contention contention_of(const Inquiry& inquiry, Tie tie, Purposes purposes) {
  const Study& study = inquiry.study;
  Contention found;
  std::map<const Thread*, double> waiters;  // and the holders, with how long each waited
  for (const Edge& edge : study.graph.edges()) {
    const Thread* waiter = study.thread_of(edge.to.track);
    const Thread* holder = study.thread_of(edge.from.track);
    if (edge.tie != tie || waiter == nullptr || inquiry.places.is_for(edge.stack, purpose::kStartsUp))
      continue;
    found.waits.add(edge.stack, edge.wait().length());
    waiters[waiter] += length_of(edge.wait());
    if (holder == nullptr) continue;
    waiters.try_emplace(holder);
    const auto piece = holder->first_after(edge.since + edge.wait().length() / 2);
    if (piece != holder->pieces.end()) found.holders.add(piece->stack, edge.wait().length());
  }
  // Waits too short to have been tied to anyone, and the cost of sleeping and waking.
  const auto is_at_lock = [&](const Activity& each) {
    return inquiry.places.is_for(each.stack, purposes) && !each.is_start_up &&
           !inquiry.places.is_for(each.stack, purpose::kCallsGpu | purpose::kCallsMpi);
  };
  for (const Thread& thread : study.threads) {
    if ((thread.purposes & purposes) == 0) continue;
    for (const Piece& piece : thread.pieces) {
      if (!is_at_lock(inquiry.activity_of(thread, piece))) continue;
      found.waits.add(piece.stack, piece.length());
      waiters[&thread] += length_of(piece);
    }
  }
  if (!inquiry.is_worth(found.waits.total())) return found;
  for (const auto& [thread, time] : waiters) {
    if (thread->cpu_time + time > length_of(thread->life) / 20) found.waiters.push_back(thread);
  }
  if (found.waiters.size() < 2) return found;
  Change change = inquiry.without(is_at_lock);
  change.lifts = [tie](const Edge& edge) { return edge.tie == tie; };
  found.saving = study.saving(std::move(change));
  if (study.is_part) found.saving = std::max(found.saving, saving_by_rate(study, found));
  found.saving = bounded_by_processors(inquiry, found, is_at_lock);
  return found;
}

std::string waiting_text(const Contention& found, std::string_view what) {
  return fmt::format("{} threads compete for {}, and lose {} in all.", found.waiters.size(), what,
                     time_text(found.waits.total()));
}

}  // namespace

void find_lock_contention(Inquiry& inquiry) {
  const Contention found = contention_of(inquiry, Tie::kLock, purpose::kLocks);
  if (!inquiry.is_worth(static_cast<double>(found.saving))) return;
  const StackId stack = found.waits.heaviest(inquiry.places).stack;
  Finding finding{"lock_contention",
                  found.saving,
                  stack,
                  fmt::format("Threads queue for a lock in {}", inquiry.name(stack)),
                  {waiting_text(found, "it")},
                  "Do the work outside the lock, and hold it only to publish the result. Or give each thread "
                  "data of its own, and merge at the end.",
                  "source"};
  if (found.holders.total() > 0) {
    finding.evidence.push_back(fmt::format("Meanwhile the holder was mostly in {}.",
                                           inquiry.name(found.holders.heaviest(inquiry.places).stack)));
  }
  const StackId locking = inquiry.places.until(stack, purpose::kLocks);
  if (format::is_private_lock(inquiry.run.function_of(inquiry.run.paths.nodes[locking].frame))) {
    finding.remedy =
        "The lock is the C library's own. Give each thread a state of its own, as with rand_r, or make fewer "
        "and larger calls.";
  } else if (inquiry.run.fact(format::fact::kLocks).empty() &&
             !inquiry.places.is_for(stack, purpose::kIdles)) {
    inquiry.ask("which lock it is, and who exactly holds it", "--locks");
  }
  inquiry.report(std::move(finding));
}

void find_gil_contention(Inquiry& inquiry) {
  const Contention found = contention_of(inquiry, Tie::kGil, purpose::kTakesGil);
  if (!inquiry.is_worth(static_cast<double>(found.saving))) return;
  const StackId stack =
      (found.holders.total() > 0 ? found.holders : found.waits).heaviest(inquiry.places).stack;
  inquiry.report(
      {"gil_contention",
       found.saving,
       stack,
       fmt::format("Python's threads take turns at the GIL, which {} holds", inquiry.name(stack)),
       {waiting_text(found, "the GIL")},
       "Run the work in processes, as with ProcessPoolExecutor, or in a library that releases the GIL, "
       "or on a free-threaded Python.",
       "source"});
}

}  // namespace wavelens::analysis::explain
