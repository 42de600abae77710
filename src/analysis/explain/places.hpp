// What a call path is for, and where on it its user could change something.
#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "format/known_functions.hpp"
#include "model/run.hpp"

namespace wavelens::analysis::explain {

namespace purpose = format::purpose;
using format::Purposes;

class Places {
 public:
  explicit Places(const model::Run& run);

  Purposes purposes_of(model::StackId stack) const { return stacks_[stack].purposes; }
  // Whether it has any of the purposes.
  bool is_for(model::StackId stack, Purposes purposes) const { return (purposes_of(stack) & purposes) != 0; }
  // The innermost frame of the user's own, or failing that the innermost of all.
  model::FrameId frame_of(model::StackId stack) const;
  model::FunctionId function_of(model::StackId stack) const {
    return run_.paths.frames[frame_of(stack)].function;
  }
  bool is_in_python(model::StackId stack) const { return stacks_[stack].is_in_python; }  // its place
  // Whether its place is in the user's own Python code, and further in than any frame that first had one of
  // the purposes.
  bool calls_back(model::StackId stack, Purposes purposes) const;
  // Its place's function. But one line of Python may call both a library's parallel code and its serial code,
  // so there it is the innermost.
  model::FunctionId work_of(model::StackId stack) const { return stacks_[stack].work; }
  // The functions that the path has below its place, the outermost first.
  std::vector<model::StackId> below_place(model::StackId stack) const;
  // The path as far as its first frame with one of the purposes.
  model::StackId until(model::StackId stack, Purposes purposes) const;
  // Without the insides of a GPU's runtime, or the stubs that lead there.
  model::StackId up_to_gpu_call(model::StackId stack) const;

 private:
  struct Known {
    Purposes purposes = 0;
    model::FrameId place = 0;
    model::FunctionId work = 0;
    uint8_t standing = 0;  // of that frame: a deeper one takes its place only with as much
    bool is_in_python = false;
    bool is_wait_guessed = false;  // for this path, and not for those that go on from it
  };

  const model::Run& run_;
  std::vector<Known> stacks_;
};

// Time by call path.
class Tally {
 public:
  struct Spot {
    model::FunctionId function = 0;
    model::StackId stack = 0;  // the heaviest of its heaviest line
    double time = 0;
  };

  void add(model::StackId stack, int64_t time) {
    by_stack_[stack] += static_cast<double>(time);
    total_ += static_cast<double>(time);
  }
  double total() const { return total_; }
  const tsl::robin_map<model::StackId, double>& by_stack() const { return by_stack_; }
  // By the function of each path's place, the heaviest first.
  std::vector<Spot> spots(const Places& places) const;
  Spot heaviest(const Places& places) const;

 private:
  tsl::robin_map<model::StackId, double> by_stack_;
  double total_ = 0;
};

}  // namespace wavelens::analysis::explain
