// Threads that are in each other's way: at a lock, or for a processor.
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
    for (const Piece& piece : thread.pieces) {
      if (piece.state != State::kBlocked || !is_at_lock(inquiry.activity_of(thread, piece))) continue;
      found.waits.add(piece.stack, piece.length());
      waiters[&thread] += length_of(piece);
    }
  }
  if (!inquiry.is_worth(found.waits.total())) return found;
  for (const auto& [thread, time] : waiters) {
    if (thread->cpu_time + time > length_of(thread->life) / 20) found.waiters.push_back(thread);
  }
  Change change = inquiry.without(is_at_lock);
  change.lifts = [tie](const Edge& edge) { return edge.tie == tie; };
  found.saving = study.saving(std::move(change));
  found.saving = bounded_by_processors(inquiry, found, is_at_lock);
  return found;
}

std::string waiting_text(const Contention& found, std::string_view what) {
  return fmt::format("{} threads compete for {}, and waited {} in all.", found.waiters.size(), what,
                     time_text(found.waits.total()));
}

// The share of a processor that other programs took on average.
double use_by_others(const Inquiry& inquiry, double own_cpu_time) {
  double sum = 0;
  double count = 0;
  for (const model::Counter& reading : inquiry.study.events.counters) {
    if (inquiry.run.strings[reading.name] != counter::kHostCpu || reading.ts < inquiry.study.extent.start)
      continue;
    sum += reading.value / 100;
    ++count;
  }
  return count == 0 ? NAN : sum / count - own_cpu_time / length_of(inquiry.study.extent);
}

struct Demand {
  double running = 0;
  double runnable = 0;
  Tally spinning;
  size_t threads = 0;  // that wanted a processor for much of their lives
};

Demand demand_of(const Inquiry& inquiry) {
  Demand demand;
  for (const Thread& thread : inquiry.study.threads) {
    demand.running += thread.cpu_time;
    demand.runnable += thread.runnable_time;
    demand.threads += thread.cpu_time + thread.runnable_time > inquiry.length / 4;
    for (const Tally::Spot& spot : thread.spinning.spots(inquiry.places)) {
      if (thread.launching.length() == 0) demand.spinning.add(spot.stack, std::llround(spot.time));
    }
    for (const Piece& piece : thread.pieces) {
      if (piece.state == State::kRunning && inquiry.places.is_for(piece.stack, purpose::kMaySpin))
        demand.spinning.add(piece.stack, piece.length());
    }
  }
  return demand;
}

// Waiters that spin take processors from the threads that they wait for. Who waits for whom then changes
// with every time slice, so the run is scaled as a whole, to the part of its CPU time that was of use.
void report_oversubscription(Inquiry& inquiry, const Demand& demand) {
  const double waste = std::min(demand.spinning.total() / demand.running, 1.0);
  if (!inquiry.is_worth(waste * inquiry.length, 0.15)) return;
  const double got = demand.running / length_of(inquiry.study.extent);
  // Those are consequences of it.
  std::erase_if(inquiry.result.findings, [](const Finding& other) {
    return other.kind == "thread_imbalance" || other.kind == "straggler" || other.kind == "tiny_messages";
  });
  inquiry.report(
      {"oversubscription",
       std::llround(waste * inquiry.length),
       demand.spinning.heaviest(inquiry.places).stack,
       fmt::format("{} busy threads share {:.1f} processors, and spin while they wait", demand.threads, got),
       {fmt::format("Threads were ready but had no processor for {} in all.", time_text(demand.runnable)),
        fmt::format("{:.0f}% of the CPU time went on waiting for other threads or ranks.", 100 * waste)},
       "Start no more threads and ranks than there are processors, and check their binding. Failing that, "
       "make "
       "waits sleep, as with OMP_WAIT_POLICY=passive.",
       "tables/waiting"});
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
  if (inquiry.run.fact(format::fact::kLocks).empty() && !inquiry.places.is_for(stack, purpose::kIdles))
    inquiry.ask("which lock it is, and who exactly holds it", "--locks");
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

void find_processor_lack(Inquiry& inquiry) {
  const auto is_runnable = [](const Activity& each) { return each.state == State::kRunnable; };
  const Tally queued = inquiry.on_path(is_runnable);
  const Demand demand = demand_of(inquiry);
  if (demand.running == 0) return;
  const double got = demand.running / length_of(inquiry.study.extent);
  const double others = use_by_others(inquiry, demand.running);
  // It is the program's own fault only if its threads would be too many with the machine to itself.
  const double machine = std::min(got + (others > 0 ? others : 0), 2.5 * std::max(got, 1.0));
  const bool is_crowded = demand.runnable > demand.running / 2 &&
                          static_cast<double>(demand.threads) > 1.4 * std::max(machine, 1.0);
  if (is_crowded) report_oversubscription(inquiry, demand);
  if (inquiry.has_any("oversubscription") || !inquiry.is_worth(queued.total(), 0.35)) return;
  const std::string lack = fmt::format("The critical path was ready to run but had no processor for {}.",
                                       inquiry.share(queued.total()));
  if (!(others <= 0.3) || got > 0.7) {
    inquiry.result.notes.push_back(
        lack + (others > 0.3
                    ? " Other programs were using the machine."
                    : fmt::format(" The run had {:.1f} processors, and would gain from more. Check any "
                                  "binding, such as taskset's or a launcher's.",
                                  got)));
    return;
  }
  inquiry.report(
      {"throttling",
       inquiry.study.saving(inquiry.without(is_runnable)),
       queued.heaviest(inquiry.places).stack,
       "The program is held back although processors are free",
       {lack, fmt::format("It got {:.2f} of a processor, and no other program took the rest.", got)},
       "Raise the CPU quota of its container or cgroup (cpu.max). In a virtual machine, the host may be "
       "overbooked.",
       "tables/waiting"});
}

}  // namespace wavelens::analysis::explain
