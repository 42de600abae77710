// Time that one thread spends by itself.
#include <algorithm>
#include <set>

#include "analysis/explain/rules/rules.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis::explain {
namespace {

// Time in the allocator, in page faults or in I/O counts, unless a finding has it already. What holds a GPU
// up is left to the rule for that.
ActivityTest computing(const Inquiry& inquiry) {
  Purposes taken = purpose::kLoadsData | inquiry.explained;
  if (inquiry.has_any("allocator_churn")) taken |= purpose::kAllocates;
  if (inquiry.has_any("tiny_io") || inquiry.has_any("io")) taken |= purpose::kMovesBytes;
  if (inquiry.has_any("tiny_messages")) taken |= purpose::kCallsMpi;
  return [&inquiry, taken](const Activity& each) {
    if (each.is_fault && inquiry.are_faults_explained) return false;
    return each.state != State::kBlocked && !each.feeds_gpu && inquiry.is_work(each) &&
           !inquiry.places.is_for(each.stack, taken);
  };
}

// Threads or ranks that all do one thing at once are doing what they were started for.
bool is_whole_purpose(const Inquiry& inquiry, const Tally::Spot& spot, double all_computing) {
  if (spot.time <= 0.9 * all_computing) return false;
  const auto is_there = [&](StackId stack) { return inquiry.places.function_of(stack) == spot.function; };
  std::vector<const Thread*> busy_there;
  for (const Thread& thread : inquiry.study.threads) {
    const double time = time_of(thread, [&](const Piece& piece) { return is_there(piece.stack); });
    if (time > length_of(thread.life) / 4) busy_there.push_back(&thread);
  }
  return most_alive(busy_there) > 1 && inquiry.overlap(busy_there, is_there) > spot.time / 2;
}

bool has_only_wall_time(const model::Run& run) {
  return run.is_imported() && !run.find_metric(format::kCpuTime);
}

std::string remedy_for_hot_spot(const model::Run& run, const model::Frame& frame, bool is_mostly_faults) {
  if (has_only_wall_time(run))
    return "Do less there. To see what it does, down to the line, run it under 'wavelens record'.";
  if (is_mostly_faults) {
    return "Most of that is the kernel providing memory as it is first touched. Touch less, use it again, or "
           "ask for huge pages, as with madvise(MADV_HUGEPAGE).";
  }
  if (frame.kind == model::FrameKind::kPython) {
    return "Do less there: choose a better algorithm or container, keep results, or hand the loop to NumPy "
           "or compiled code.";
  }
  return fmt::format(
      "Do less there: choose a better algorithm, keep results, or walk memory in the order of its layout.{}",
      run.is_imported() ? "" : " 'wavelens annotate' shows the cost of each loop and instruction.");
}

// The last frame with a name is only the runtime's way into it.
void blame_generated_code(const Inquiry& inquiry, Finding& finding) {
  const StackId entry = inquiry.places.until(finding.stack, purpose::kIsGenerated);
  finding.function = inquiry.run.function_of(inquiry.run.paths.nodes[entry].frame);
  finding.title = "Code that was compiled at run time is a CPU hot spot";
  finding.remedy =
      "To learn which function it is, have the runtime write its perf map, as with node --perf-basic-prof or "
      "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, and record again.";
}

// The place is the user's own, but the cause is often one library function below it.
void tell_of_library(const Inquiry& inquiry, const Tally& there, Finding& finding) {
  const Places& places = inquiry.places;
  const auto function_at = [&](StackId node) {
    return inquiry.run.paths.frames[inquiry.run.paths.nodes[node].frame].function;
  };
  std::map<model::FunctionId, double> times;
  for (const auto& [stack, time] : there.by_stack()) {
    std::set<model::FunctionId> passed;
    for (const StackId node : places.below_place(stack))
      times[function_at(node)] += passed.insert(function_at(node)).second ? time : 0;
  }
  for (const StackId node : places.below_place(finding.stack)) {
    const std::string name = inquiry.leaf_name(node);
    const double time = times[function_at(node)];
    if (time <= there.total() / 2 ||
        format::says_nothing_of_work(inquiry.run.function_of(inquiry.run.paths.nodes[node].frame)))
      continue;
    finding.title += fmt::format(", mostly in {}", name);
    finding.evidence.push_back(fmt::format("Below it, {} has {}.", name, inquiry.share(time)));
    return;
  }
}

Finding hot_spot(const Inquiry& inquiry, const Tally::Spot& spot, const ActivityTest& is_computing) {
  const Places& places = inquiry.places;
  const auto is_there = [&](const Activity& each) {
    return places.function_of(each.stack) == spot.function && is_computing(each);
  };
  const model::FrameId place = places.frame_of(spot.stack);
  const Tally line = inquiry.on_path(
      [&](const Activity& each) { return places.frame_of(each.stack) == place && is_computing(each); });
  Finding finding{"cpu_hot_spot", inquiry.study.saving(inquiry.without(is_there)), spot.stack,
                  fmt::format("{} is a CPU hot spot", inquiry.name(spot.stack))};
  finding.evidence = {fmt::format("It has {} of the critical path. The saving is that of removing all of it.",
                                  inquiry.share(spot.time))};
  const model::Frame& frame = inquiry.run.paths.frames[place];
  if (frame.line != 0)
    finding.evidence.push_back(fmt::format("Line {} has {}.", frame.line, inquiry.share(line.total())));
  tell_of_library(inquiry, inquiry.on_path(is_there), finding);
  const Tally faults = inquiry.on_path([&](const Activity& each) {
    return (each.is_fault || places.is_for(each.stack, purpose::kMapsPages)) && is_there(each);
  });
  if (faults.total() > spot.time / 4)
    finding.evidence.push_back(fmt::format("Page faults have {}.", inquiry.share(faults.total())));
  if (has_only_wall_time(inquiry.run))
    finding.evidence.emplace_back(
        "That is wall time outside the calls that were traced within it, so it may be waiting.");
  finding.remedy = remedy_for_hot_spot(inquiry.run, frame, faults.total() > spot.time * 3 / 4);
  finding.view = "source";
  if (frame.line == 0 && places.is_for(spot.stack, purpose::kIsGenerated))
    blame_generated_code(inquiry, finding);
  return finding;
}

void note_the_rest(Inquiry& inquiry, const std::vector<Tally::Spot>& spots) {
  std::string text;
  for (size_t i = 0; i < std::min<size_t>(spots.size(), 3) && inquiry.is_worth(spots[i].time); ++i)
    text += fmt::format("{}{} {}", i == 0 ? "" : ", ", inquiry.name(spots[i].stack),
                        inquiry.share(spots[i].time));
  if (!text.empty()) inquiry.result.notes.push_back("The computing on the critical path is in " + text + ".");
}

}  // namespace

void find_hot_spots(Inquiry& inquiry) {
  const ActivityTest is_computing = computing(inquiry);
  const Tally tally = inquiry.on_path(is_computing);
  const std::vector<Tally::Spot> spots = tally.spots(inquiry.places);
  // Every program has a heaviest function. It is a finding only if it stands out.
  const auto is_code = [&](StackId stack) {
    return !inquiry.name(stack).starts_with('[') || inquiry.places.is_for(stack, purpose::kIsGenerated);
  };
  const bool stands_out = !spots.empty() && is_code(spots[0].stack) &&
                          inquiry.is_worth(spots[0].time, 0.25) &&
                          (spots.size() == 1 || spots[0].time >= 1.5 * spots[1].time) &&
                          !is_whole_purpose(inquiry, spots[0], tally.total());
  if (!stands_out) return note_the_rest(inquiry, spots);
  Finding finding = hot_spot(inquiry, spots[0], is_computing);
  if (inquiry.gives_way(finding)) return note_the_rest(inquiry, spots);
  inquiry.report(std::move(finding));
}

void find_slow_io(Inquiry& inquiry) {
  constexpr double kTinyBytes = 1024;
  const auto moves_bytes = [&](const Activity& each) {
    return inquiry.places.is_for(each.stack, purpose::kMovesBytes) &&
           !inquiry.places.is_for(each.stack, purpose::kCallsGpu | purpose::kCallsMpi | purpose::kLoadsData);
  };
  const Tally::Spot spot = inquiry.on_path(moves_bytes).heaviest(inquiry.places);
  if (!inquiry.is_worth(spot.time, 0.1)) return;
  const Change change = inquiry.without([&](const Activity& each) {
    return moves_bytes(each) && inquiry.places.function_of(each.stack) == spot.function;
  });
  const Volume volume = inquiry.volume_at(inquiry.study.events.io, spot.function);
  const bool is_tiny = volume.calls >= 100 && volume.bytes < kTinyBytes * volume.calls;
  Finding finding{is_tiny ? "tiny_io" : "io", inquiry.study.saving(change), spot.stack,
                  inquiry.name(spot.stack) + (is_tiny ? " reads or writes a few bytes at a time"
                                                      : " spends its time in reads or writes")};
  finding.evidence = {fmt::format("Its system calls, mostly {}, have {} of the critical path.",
                                  inquiry.leaf_name(inquiry.places.until(spot.stack, purpose::kMovesBytes)),
                                  inquiry.share(spot.time))};
  finding.remedy =
      "Collect the bytes in a buffer and move 64 KiB or more at a time. Do not flush or sync each piece.";
  if (volume.calls > 0) {
    finding.evidence.push_back(fmt::format("It made {} calls, of {} on average.", count_text(volume.calls),
                                           bytes_text(volume.bytes / volume.calls)));
    if (!is_tiny)
      finding.remedy = "Move fewer bytes, sync less often, or let another thread do the I/O meanwhile.";
  } else if (inquiry.run.fact(format::fact::kIo).empty()) {
    finding.remedy = "If the calls are small, buffer them. If not, let another thread do the I/O meanwhile.";
    inquiry.ask("whether the reads and writes are tiny", "--io");
  }
  finding.view = "source";
  inquiry.report(std::move(finding));
}

void find_blocking(Inquiry& inquiry) {
  constexpr Purposes kOfOtherRules = purpose::kMovesBytes | purpose::kLocks | purpose::kTakesGil |
                                     purpose::kIdles | purpose::kCallsGpu | purpose::kCallsMpi |
                                     purpose::kLoadsData | purpose::kAllocates;
  const auto is_blocked = [&](const Activity& each) {
    return each.state == State::kBlocked && !each.feeds_gpu &&
           !inquiry.places.is_for(each.stack, kOfOtherRules);
  };
  const Tally::Spot spot = inquiry.on_path(is_blocked).heaviest(inquiry.places);
  if (!inquiry.is_worth(spot.time, 0.15) || inquiry.name(spot.stack).starts_with('[')) return;
  const Change change = inquiry.without([&](const Activity& each) {
    return is_blocked(each) && inquiry.places.function_of(each.stack) == spot.function;
  });
  const bool sleeps = inquiry.places.is_for(spot.stack, purpose::kSleeps);
  inquiry.report({"blocking",
                  inquiry.study.saving(change),
                  spot.stack,
                  inquiry.name(spot.stack) + (sleeps ? " sleeps while the run waits for it"
                                                     : " waits for something outside the run"),
                  {fmt::format("It is blocked for {} of the critical path, and no recorded work ends that.",
                               inquiry.share(spot.time))},
                  sleeps
                      ? "Wait for the event itself, on a condition or a descriptor, and not for a set time."
                      : "Shorten the timeout, start the request earlier, or have several under way at once.",
                  "source"});
}

}  // namespace wavelens::analysis::explain
