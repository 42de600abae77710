#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <set>
#include <vector>

#include "record/trace/call_writer.hpp"
#include "record/trace/throttle.hpp"

namespace wavelens::record {

// What the threads of a process share.
struct CallContext {
  const TraceOptions& options;
  const FunctionTable& functions;
  CallWriter writer;
  Throttle throttle;
};

// Pairs one thread's entries and exits. The tracer keeps no stack of calls, which an exception, a longjmp or
// a switch of stacks could put out of step. Each event says where on the stack it happened instead, and what
// has become of the calls that are open follows from that.
class ThreadCalls {
 public:
  ThreadCalls(CallContext& context, uint32_t tid, uint64_t stack_top)
      : context_(context), stack_top_(stack_top), tid_(tid), current_{{tid}}, python_{{tid, Lane::kPython}} {}

  uint32_t tid() const { return tid_; }

  // Times must not fall. The function must be in the table.
  void enter(uint32_t function, uint64_t place, int64_t ns) {
    const uint64_t key = key_of(place);
    if (!current_.frames.empty() && (key >= top().key || top().is_switch)) arrive_at(key, ns);
    push(current_, function, key, ns);
  }
  void exit(uint64_t place, int64_t ns) {
    const uint64_t key = key_of(place);
    if (current_.frames.empty() || top().key != key) return_to(key, ns);
    while (!current_.frames.empty() && top().key <= key) pop(current_, ns);
  }
  void count(uint32_t function) { ++untimed_[function]; }
  // For any event but a kThread.
  void take(ring::CallStep kind, uint32_t function, uint64_t place, int64_t ns);

  void write_counts(int64_t ns);
  // Ends the calls that are still open.
  void finish(int64_t ns);

 private:
  struct Frame {
    uint64_t key;
    int64_t start_ns;
    uint32_t function;
    uint32_t depth;  // among the chosen
    bool is_shown;
    bool is_switch;
    bool is_hooked;
  };
  struct Stack {
    Lane lane;
    std::vector<Frame> frames;
    int64_t left_ns = 0;
  };

  // Keys fall as a stack grows. One that lies above the thread's own, as for signals, counts as lying below.
  uint64_t key_of(uint64_t place) const { return place + (place < stack_top_ ? uint64_t{1} << 48 : 0); }
  Frame& top() { return current_.frames.back(); }

  void push(Stack& stack, uint32_t function, uint64_t key, int64_t ns) {
    const FunctionTable::Traits traits = context_.functions.traits[function];
    const bool is_shown = traits.is_chosen && (traits.role != Role::kOutlined || !continues_top(function));
    const uint32_t depth = (stack.frames.empty() ? 0 : stack.frames.back().depth) + (is_shown ? 1U : 0U);
    Frame& frame = stack.frames.emplace_back();
    frame = {key, ns, function, depth, is_shown, traits.role == Role::kSwitch, false};
  }
  void pop(Stack& stack, int64_t ns) {
    const Frame& frame = stack.frames.back();
    if (frame.is_shown) {
      const TraceOptions& options = context_.options;
      if (options.throttle_ns != 0) context_.throttle.note(frame.function, ns - frame.start_ns);
      if (ns - frame.start_ns >= options.least_ns &&
          (options.most_depth == 0 || frame.depth <= options.most_depth)) {
        context_.writer.add_call(stack.lane, frame.function, frame.start_ns, ns);
      } else {
        count(frame.function);
      }
    }
    stack.frames.pop_back();
  }

  bool continues_top(uint32_t function) const;
  void enter_untimed(Stack& stack, uint32_t function, bool is_counted);
  void enter_by_jump(uint32_t function, uint64_t key, int64_t ns);
  void exit_by_hook(Stack& stack, uint32_t function, uint64_t key, int64_t ns);
  void arrive_at(uint64_t key, int64_t ns);
  void return_to(uint64_t key, int64_t ns);
  void switch_to(std::map<uint64_t, Stack>::iterator resumed, int64_t ns);
  void suspend(Stack stack, int64_t ns);
  void abandon(Stack& stack);
  Lane take_lane(int64_t from_ns);

  CallContext& context_;
  uint64_t stack_top_;
  uint32_t tid_;
  Stack current_;
  Stack python_;                            // where its calls do not nest with the native ones
  std::map<uint64_t, Stack> suspended_;     // by the key of the innermost frame
  std::map<uint32_t, int64_t> free_lanes_;  // by number: since when
  uint32_t lane_count_ = 1;
  tsl::robin_map<uint32_t, int64_t> untimed_;  // by function
};

}  // namespace wavelens::record
