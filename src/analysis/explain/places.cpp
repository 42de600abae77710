#include "analysis/explain/places.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/sheets/path_table.hpp"

namespace wavelens::analysis::explain {
namespace {

enum Standing : uint8_t { kNone, kNamed, kHasLine, kLibraryPython, kOwnPython };

struct FrameRole {
  Purposes purposes = 0;
  Standing standing = kNone;
  bool is_unnamed_in_libc = false;
};

FrameRole role_of(const model::Run& run, model::FrameId id) {
  const model::Frame& frame = run.paths.frames[id];
  const bool is_python = frame.kind == model::FrameKind::kPython;
  const Purposes purposes =
      format::purposes_of({run.function_of(id), run.module_of(id), run.strings[frame.file], is_python});
  if (is_python) return {purposes, landmarks_of(run, {id}).own != 0 ? kOwnPython : kLibraryPython};
  const bool is_callers = (purposes & purpose::kCopiesObject) != 0 && frame.kind == model::FrameKind::kInline;
  if ((purposes & purpose::kIsSystem) != 0 || is_callers)
    return {purposes, kNone, format::is_unnamed_in_libc(run.function_of(id))};
  return {purposes, frame.line != 0 ? kHasLine : kNamed};
}

}  // namespace

Places::Places(const model::Run& run) : run_(run), stacks_(run.paths.nodes.size()) {
  std::vector<FrameRole> roles(run.paths.frames.size());
  for (model::FrameId id = 1; id < roles.size(); ++id) roles[id] = role_of(run, id);
  // These say what a thread is doing only where nothing of the program's follows. A task or a callback may,
  // and so may code whose callers were found by a search, which can turn up stale ones.
  constexpr Purposes kOfLeaves =
      ~Purposes{purpose::kLoadsData | purpose::kManagesWorkers | purpose::kUsesWorkers |
                purpose::kServesBatches | purpose::kMakesSamples | purpose::kStartsUp | purpose::kCallsGpu |
                purpose::kCallsMpi | purpose::kPlansGpuWork | purpose::kAwaitsOneTask};
  // pthread_join and sem_wait jump to inner functions, and so leave no name in a stripped C library. Its
  // other calls that can block do leave theirs.
  constexpr Purposes kOfNamedCalls =
      purpose::kAwaits | purpose::kSleeps | purpose::kMovesBytes | purpose::kReads | purpose::kAllocates;
  for (model::StackId id = 1; id < stacks_.size(); ++id) {
    const model::PathNode& node = run.paths.nodes[id];
    const FrameRole role = roles[node.frame];
    Known& known = stacks_[id] = stacks_[node.parent];
    if (std::exchange(known.is_wait_guessed, false)) known.purposes &= ~Purposes{purpose::kAwaits};
    const bool is_of_program = role.standing != kNone || (role.purposes & purpose::kIsGenerated) != 0;
    known.purposes &= is_of_program ? ~kOfLeaves : ~Purposes{purpose::kIsProfiler};
    if ((role.purposes & purpose::kBeginsChild) != 0) known.purposes = 0;
    known.purposes |= role.purposes;
    if ((role.purposes & purpose::kLaunchesForCaller) != 0 &&
        format::stands_in_for_kernel(run.function_of(run.paths.nodes[node.parent].frame),
                                     run.function_of(node.frame))) {
      const Known& launcher = stacks_[run.paths.nodes[node.parent].parent];
      known = {.purposes = known.purposes, .place = launcher.place, .standing = launcher.standing};
    }
    if (role.standing != kNone && role.standing >= known.standing)
      known = {.purposes = known.purposes, .place = node.frame, .standing = role.standing};
    known.is_in_python = known.standing >= kLibraryPython;
    known.work = known.is_in_python ? run.paths.frames[node.frame].function : function_of(id);
    known.is_wait_guessed = role.is_unnamed_in_libc && (known.purposes & kOfNamedCalls) == 0;
    if (known.is_wait_guessed) known.purposes |= purpose::kAwaits;
  }
}

model::FrameId Places::frame_of(model::StackId stack) const {
  return stacks_[stack].place != 0 ? stacks_[stack].place : run_.paths.nodes[stack].frame;
}

std::vector<model::StackId> Places::below_place(model::StackId stack) const {
  const model::FrameId place = frame_of(stack);
  std::vector<model::StackId> below;
  for (; stack != 0 && run_.paths.nodes[stack].frame != place; stack = run_.paths.nodes[stack].parent) {
    if (run_.paths.frames[run_.paths.nodes[stack].frame].kind != model::FrameKind::kLoop)
      below.push_back(stack);
  }
  std::ranges::reverse(below);
  return below;
}

model::StackId Places::until(model::StackId stack, Purposes purposes) const {
  while (is_for(run_.paths.nodes[stack].parent, purposes)) stack = run_.paths.nodes[stack].parent;
  return stack;
}

bool Places::calls_back(model::StackId stack, Purposes purposes) const {
  return stacks_[stack].standing == kOwnPython && is_for(stack, purposes) &&
         frame_of(until(stack, purposes)) != frame_of(stack);
}

model::StackId Places::up_to_gpu_call(model::StackId stack) const {
  if (is_for(stack, purpose::kLaunchesForCaller))
    return run_.paths.nodes[until(stack, purpose::kLaunchesForCaller)].parent;
  const model::StackId call = until(stack, purpose::kCallsGpu);
  return frame_of(call) == frame_of(stack) ? call : stack;  // a callback may be the place
}

std::vector<Tally::Spot> Tally::spots(const Places& places) const {
  struct Line {
    double time = 0;
    std::pair<double, model::StackId> heaviest;
  };
  std::map<model::FrameId, Line> lines;
  for (const auto& [stack, time] : by_stack_) {
    Line& line = lines[places.frame_of(stack)];
    line.time += time;
    line.heaviest = std::max(line.heaviest, {time, stack});
  }
  std::map<model::FunctionId, Line> functions;
  for (const auto& [frame, line] : lines) {
    Line& function = functions[places.function_of(line.heaviest.second)];
    function.time += line.time;
    function.heaviest = std::max(function.heaviest, {line.time, line.heaviest.second});
  }
  std::vector<Spot> spots;
  spots.reserve(functions.size());
  for (const auto& [function, sum] : functions) spots.push_back({function, sum.heaviest.second, sum.time});
  std::ranges::stable_sort(spots, std::greater(), &Spot::time);
  return spots;
}

Tally::Spot Tally::heaviest(const Places& places) const {
  const std::vector<Spot> all = spots(places);
  return all.empty() ? Spot() : all[0];
}

}  // namespace wavelens::analysis::explain
