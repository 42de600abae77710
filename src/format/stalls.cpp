#include "format/stalls.hpp"

#include <algorithm>

namespace wavelens::format {
namespace {

// NVIDIA's words come first, then AMD's, then Intel's. Each has a space on both sides.
constexpr StallReason kReasons[] = {
    {"memory",
     "Waits for an earlier load or store. Have neighbouring threads touch neighbouring addresses, reuse what "
     "is "
     "loaded, or load earlier.",
     " long_scoreboard waitcnt sbid "},
    {"memory_queue",
     "Too many memory requests are under way. Make fewer and wider ones, to neighbouring addresses, and "
     "avoid "
     "spills.",
     " lg_throttle tex_throttle send "},
    {"shared_memory",
     "Waits for shared memory or a special function. Look for bank conflicts, and pad or swizzle the array.",
     " short_scoreboard "},
    {"shared_memory_queue",
     "Too many requests to shared memory or special functions are under way. Remove bank conflicts, or make "
     "fewer and wider requests.",
     " mio_throttle "},
    {"constant_memory",
     "Waits for a constant that was not in the cache. Use fewer, or the same in all threads.", " imc_miss "},
    {"dependency",
     "Needs the result of an earlier calculation. Interleave independent chains, or run more waves at once.",
     " wait alu_dependency dist "},
    {"pipe_busy", "The unit that it needs is in use. Do less of this arithmetic, or use a cheaper type.",
     " math_pipe_throttle arbiter_win_ex_stall pipe "},
    {"matrix_unit", "Waits for the matrix unit. Overlap its work with loads and other arithmetic.",
     " gmma warpgroup_arrive "},
    {"not_selected", "Was ready, but another wave was chosen. There are enough waves to keep the unit busy.",
     " not_selected arbiter_not_win "},
    {"barrier",
     "Waits for the rest of its block. Even out the work before the barrier, or use fewer barriers.",
     " barrier barrier_wait sync "},
    {"fence", "Waits for its earlier stores to become visible. Use fewer fences, or ones of narrower scope.",
     " membar "},
    {"branch", "Waits for a branch's target. Branch less, and keep a wave's threads on the same path.",
     " branch_resolving control "},
    {"instruction_fetch",
     "The instruction was not in the cache. Unroll and inline less, or do more per launch.",
     " no_instructions no_instruction no_instruction_available instr_fetch "},
    {"dispatch", "Was chosen, but could not be sent to its unit, as when registers conflict.",
     " dispatch_stall "},
    {"drain", "Has ended, and waits for its stores. Spread them over the kernel, to neighbouring addresses.",
     " drain "},
    {"sleep", "Was told to sleep or to yield.", " sleeping sleep_wait "},
    {"other", "The hardware gives no reason that the program could change.",
     " misc internal_instruction other_wait none other "},
};

}  // namespace

std::span<const StallReason> stall_reasons() {
  return kReasons;
}

std::string stall_metric(std::string_view vendor_word) {
  const std::string spaced = std::string(" ").append(vendor_word).append(" ");
  const auto* found = std::ranges::find_if(kReasons, [&](const StallReason& reason) {
    return reason.vendor_words.find(spaced) != std::string_view::npos;
  });
  return std::string(instruction_metric::kStalledPrefix)
      .append(found == std::end(kReasons) ? vendor_word : found->name);
}

const StallReason* stall_reason_of(std::string_view metric) {
  if (!metric.starts_with(instruction_metric::kStalledPrefix)) return nullptr;
  metric.remove_prefix(instruction_metric::kStalledPrefix.size());
  const auto* found = std::ranges::find(kReasons, metric, &StallReason::name);
  return found == std::end(kReasons) ? nullptr : found;
}

}  // namespace wavelens::format
