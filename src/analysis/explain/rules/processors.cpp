// Threads that are ready to run, and have no processor.
#include <algorithm>
#include <cmath>

#include "analysis/explain/rules/rules.hpp"
#include "format/machine_facts.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis::explain {
namespace {

// Processors are counted on average over the run.
struct Demand {
  double running = 0;
  double runnable = 0;
  Tally spinning;
  double threads = 0;  // that wanted one for much of it
  double got = 0;
  std::optional<double> taken;  // by other programs
  Tally queued;                 // the critical path's time without one

  double waste() const { return std::min(spinning.total() / running, 1.0); }
};

bool is_runnable(const Activity& activity) {
  return activity.state == State::kRunnable;
}

std::optional<double> use_of_machine(const Inquiry& inquiry) {
  double sum = 0;
  double count = 0;
  for (const model::Counter& reading : inquiry.study.events.counters) {
    const bool is_wanted =
        inquiry.run.strings[reading.name] == counter::kHostCpu && std::isfinite(reading.value);
    if (!is_wanted || reading.ts < inquiry.study.extent.start) continue;
    sum += reading.value / 100;
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

// Of one machine, on average.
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
  const auto hosts = static_cast<double>(
      std::max<int64_t>(inquiry.run.number_fact(format::fact::kHostCount).value_or(1), 1));
  demand.threads /= hosts;
  demand.got = demand.running / length_of(inquiry.study.extent) / hosts;
  if (const std::optional<double> all = use_of_machine(inquiry))
    demand.taken = std::max(*all - demand.got, 0.0);
  demand.queued = inquiry.on_path(is_runnable);
  return demand;
}

std::string queue_text(const Inquiry& inquiry, const Demand& demand) {
  return fmt::format("The critical path was ready to run but had no processor for {}.",
                     inquiry.share(demand.queued.total()));
}

std::string waste_text(const Demand& demand) {
  return fmt::format("{:.0f}% of the CPU time went on spinning until another thread or rank came.",
                     100 * demand.waste());
}

// Waiters that spin take processors from the threads that they wait for. Who waits for whom then changes
// with every time slice, so the run is scaled as a whole, to the part of its CPU time that was of use.
bool report_spinning(Inquiry& inquiry, const Demand& demand) {
  // It is the program's own fault only if its threads would be too many with the machine to itself.
  const double machine =
      std::min(std::ceil(demand.got + demand.taken.value_or(0) - 0.1), 2.5 * std::max(demand.got, 1.0));
  const bool is_crowded =
      demand.runnable > demand.running / 2 && demand.threads > 1.4 * std::max(machine, 1.0);
  if (!is_crowded || !inquiry.is_worth(demand.waste() * inquiry.length, 0.15)) return false;
  // These are consequences of it.
  std::erase_if(inquiry.result.findings, [](const Finding& other) {
    return other.kind == "thread_imbalance" || other.kind == "straggler" || other.kind == "tiny_messages";
  });
  inquiry.report(
      {"oversubscription",
       std::llround(demand.waste() * inquiry.length),
       demand.spinning.heaviest(inquiry.places).stack,
       fmt::format("{:.0f} busy threads share {:.1f} processors, and spin while they wait", demand.threads,
                   demand.got),
       {queue_text(inquiry, demand), waste_text(demand)},
       "Start no more threads and ranks than there are processors, and check their binding. Failing "
       "that, make waits sleep, as with OMP_WAIT_POLICY=passive.",
       "tables/waiting"});
  return true;
}

bool report_binding(Inquiry& inquiry, const Demand& demand) {
  const auto processors = static_cast<double>(inquiry.run.number_fact(format::fact::kProcessors).value_or(0));
  const double usable = std::min(demand.threads, processors - demand.taken.value_or(processors));
  if (demand.got < 0.8 || demand.got > 0.55 * usable) return false;
  const double share = (1 - demand.got / usable) * (demand.running + demand.runnable) / demand.runnable;
  inquiry.report(
      {"oversubscription",
       inquiry.study.saving(inquiry.without(is_runnable, std::min(share, 1.0))),
       demand.queued.heaviest(inquiry.places).stack,
       fmt::format("{:.0f} busy threads share {:.1f} processors, while others are free", demand.threads,
                   demand.got),
       {queue_text(inquiry, demand),
        fmt::format("Of {} processors, other programs took {:.1f}.", processors, *demand.taken)},
       "Check what binds the threads, such as taskset, OMP_PLACES or a launcher's --bind-to, and the CPU "
       "quota of the container.",
       "tables/waiting"});
  return true;
}

bool report_quota(Inquiry& inquiry, const Demand& demand) {
  if (!demand.taken || *demand.taken > 0.3 || demand.got > 0.7) return false;
  inquiry.report(
      {"throttling",
       inquiry.study.saving(inquiry.without(is_runnable)),
       demand.queued.heaviest(inquiry.places).stack,
       "The program is throttled: it is held back although processors are free",
       {queue_text(inquiry, demand),
        fmt::format("It got {:.2f} of a processor, and no other program took the rest.", demand.got)},
       "Raise the CPU quota of its container or cgroup (cpu.max). In a virtual machine, the host may be "
       "overbooked.",
       "tables/waiting"});
  return true;
}

}  // namespace

void find_processor_lack(Inquiry& inquiry) {
  const Demand demand = demand_of(inquiry);
  if (demand.running == 0 || demand.runnable == 0 || report_spinning(inquiry, demand)) return;
  if (!inquiry.is_worth(demand.queued.total(), demand.waste() > 0.25 ? 0.1 : 0.25)) return;
  if (inquiry.is_worth(demand.queued.total(), 0.35) &&
      (report_binding(inquiry, demand) || report_quota(inquiry, demand)))
    return;
  std::string note = fmt::format("{} The run got {:.1f} processors", queue_text(inquiry, demand), demand.got);
  note += demand.taken > 0.3 ? fmt::format(", and other programs {:.1f}.", *demand.taken)
                             : ", and would gain from more.";
  if (demand.waste() > 0.25) note += fmt::format(" {} Waits that sleep would free that.", waste_text(demand));
  inquiry.result.notes.push_back(std::move(note));
}

}  // namespace wavelens::analysis::explain
