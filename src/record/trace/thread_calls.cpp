#include "record/trace/thread_calls.hpp"

#include <algorithm>

namespace wavelens::record {
namespace {

// Places that are further apart are taken to be on different stacks.
constexpr uint64_t kLargestStack = uint64_t{8} << 20;
constexpr uint64_t kAboveAll = uint64_t{1} << 62;

}  // namespace

void ThreadCalls::take(ring::CallStep kind, uint32_t function, uint64_t place, int64_t ns) {
  using ring::CallStep;
  switch (kind) {
    case CallStep::kEnter:
      return enter(function, place, ns);
    case CallStep::kExit:
      return exit(place, ns);
    case CallStep::kTailEnter:
      return enter_by_jump(function, key_of(place), ns);
    case CallStep::kHookEnter:
      enter(function, place, ns);
      top().is_hooked = true;
      return;
    case CallStep::kHookExit:
      return exit_by_hook(current_, function, place == 0 ? kAboveAll : key_of(place), ns);
    case CallStep::kLooseEnter:
      return push(current_, function, current_.frames.empty() ? kAboveAll : top().key, ns);
    case CallStep::kApartEnter:
      return push(python_, function, kAboveAll, ns);
    case CallStep::kApartExit:
      return exit_by_hook(python_, function, kAboveAll, ns);
    case CallStep::kUntimedEnter:
      return enter_untimed((place & ring::kUntimedIsApart) != 0 ? python_ : current_, function,
                           (place & ring::kUntimedIsCounted) != 0);
    case CallStep::kCount:
    case CallStep::kCountOnly:
      if (context_.functions.traits[function].is_chosen) count(function);
      return;
    case CallStep::kThread:
      return;
  }
}

bool ThreadCalls::continues_top(uint32_t function) const {
  if (current_.frames.empty()) return false;
  const uint32_t caller = current_.frames.back().function;
  const FunctionTable& table = context_.functions;
  return table.traits[caller].role == Role::kSplit &&
         table.identities[caller].name == table.identities[function].name;
}

void ThreadCalls::enter_untimed(Stack& stack, uint32_t function, bool is_counted) {
  Frame frame = stack.frames.empty() ? Frame{kAboveAll} : stack.frames.back();
  frame = {frame.key, frame.start_ns, function, frame.depth};
  stack.frames.push_back(frame);
  if (is_counted) count(function);
}

// The function that jumped is still in its call. An interpreter may go on jumping for ever, though.
void ThreadCalls::enter_by_jump(uint32_t function, uint64_t key, int64_t ns) {
  constexpr size_t kLongestChain = 64;
  const std::vector<Frame>& frames = current_.frames;
  if (!frames.empty() && top().key < key) arrive_at(key - 1, ns);
  if (frames.size() >= kLongestChain && frames[frames.size() - kLongestChain].key == key) pop(current_, ns);
  push(current_, function, key, ns);
}

// Its entry may have been left out, and the calls in it may have been thrown out of.
void ThreadCalls::exit_by_hook(Stack& stack, uint32_t function, uint64_t key, int64_t ns) {
  std::vector<Frame>& frames = stack.frames;
  for (size_t i = frames.size(); i-- > 0;) {
    if (frames[i].function == function) {
      while (frames.size() > i) pop(stack, ns);
      return;
    }
    if (frames[i].key > key && frames[i].is_hooked) return;
  }
}

// The thread runs at that key, so the calls at it and below are not its callers.
void ThreadCalls::arrive_at(uint64_t key, int64_t ns) {
  if (top().is_switch) return switch_to(suspended_.end(), ns);
  std::vector<Frame>& frames = current_.frames;
  const auto first =
      std::ranges::partition_point(frames, [&](const Frame& frame) { return frame.key > key; });
  if (first == frames.end()) return;
  if (key - first->key < kLargestStack) {
    for (auto left = frames.end() - first; left > 0; --left) pop(current_, ns);
  } else if (first != frames.begin()) {
    Stack other{take_lane(first->start_ns), {first, frames.end()}};
    frames.erase(first, frames.end());
    suspend(std::move(other), ns);
  } else {
    const auto above = suspended_.lower_bound(key);
    switch_to(above != suspended_.end() && above->first - key < kLargestStack ? above : suspended_.end(), ns);
    if (!current_.frames.empty() && top().key == key) pop(current_, ns);
  }
}

// For an exit that is not of the innermost call. One that is of none is a setjmp's second return.
void ThreadCalls::return_to(uint64_t key, int64_t ns) {
  if (const auto resumed = suspended_.find(key); resumed != suspended_.end()) return switch_to(resumed, ns);
  if (current_.frames.empty()) return;
  if (top().is_switch || std::ranges::binary_search(current_.frames, key, std::greater(), &Frame::key))
    arrive_at(key - 1, ns);
}

// To a new stack, if `resumed` is none.
void ThreadCalls::switch_to(std::map<uint64_t, Stack>::iterator resumed, int64_t ns) {
  std::optional<Stack> next;
  if (resumed != suspended_.end()) next = std::move(suspended_.extract(resumed).mapped());
  suspend(std::move(current_), ns);
  current_ = next ? std::move(*next) : Stack{take_lane(ns)};
}

void ThreadCalls::suspend(Stack stack, int64_t ns) {
  constexpr size_t kMostSuspended = 100'000;
  stack.left_ns = ns;
  if (stack.frames.empty()) return abandon(stack);
  if (suspended_.size() == kMostSuspended) abandon(suspended_.extract(suspended_.begin()).mapped());
  const auto [entry, is_new] = suspended_.try_emplace(stack.frames.back().key);
  if (!is_new) abandon(entry->second);
  entry->second = std::move(stack);
}

// It will not be resumed.
void ThreadCalls::abandon(Stack& stack) {
  while (!stack.frames.empty()) pop(stack, stack.left_ns);
  free_lanes_[stack.lane.number] = stack.left_ns;
}

Lane ThreadCalls::take_lane(int64_t from_ns) {
  const auto free =
      std::ranges::find_if(free_lanes_, [&](const auto& lane) { return lane.second <= from_ns; });
  return {tid_, free == free_lanes_.end() ? lane_count_++ : free_lanes_.extract(free).key()};
}

void ThreadCalls::write_counts(int64_t ns) {
  for (const auto& [function, count] : untimed_) context_.writer.add_untimed(tid_, function, count, ns);
  untimed_.clear();
}

void ThreadCalls::finish(int64_t ns) {
  for (Stack* stack : {&current_, &python_}) {
    while (!stack->frames.empty()) pop(*stack, ns);
  }
  for (auto& [key, stack] : suspended_) abandon(stack);
  write_counts(ns);
}

}  // namespace wavelens::record
