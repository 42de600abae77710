// The waves of a run's thread traces. Times are cycles by the GPU's own count, which each dispatch starts
// anew.
#pragma once

#include <map>
#include <tuple>

#include "analysis/selection.hpp"
#include "format/waves.hpp"

namespace wavelens::analysis::waves {

struct Wave {
  int64_t number = 0;
  model::TrackId track = 0;
  uint32_t dispatch = 0;  // its process
  model::StringId kernel = 0;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t engine = 0;
  int64_t unit = 0;
  int64_t simd = 0;
  int64_t slot = 0;
  std::optional<int64_t> steps;  // empty unless its instructions were traced
};

// An instruction of the code.
struct Line {
  model::StringId module = 0;
  int64_t address = -1;
  model::StringId text = 0;
  model::StackId stack = 0;
  model::FrameId kernel = 0;  // the outermost frame of the stack
};

// One execution of a line.
struct Step {
  int64_t index = 0;  // in its wave
  int64_t time = 0;
  int64_t latency = 0;
  int64_t stall = 0;
  int64_t idle = 0;
  int64_t awaited_at = -1;  // the index of a later step
  uint32_t line = 0;
  format::waves::Pipe pipe = format::waves::Pipe::kOther;
  bool is_wait = false;  // for earlier steps
};

struct Stretch {
  int64_t time = 0;
  int64_t duration = 0;
  format::waves::State state = format::waves::State::kIdle;
};

bool has_waves(const model::Run& run);

class WaveTrace {
 public:
  // Reads all of the run, which must outlive it.
  explicit WaveTrace(const model::Run& run);

  const model::Run& run() const { return run_; }
  const std::vector<Wave>& waves() const { return waves_; }  // by number
  const std::vector<Line>& lines() const { return lines_; }  // by module, kernel and address
  std::vector<uint32_t> dispatches() const;
  // Throws UsageError unless there is such a wave, with instructions.
  const Wave& traced_wave(int64_t number) const;
  // Whether it is on a selected track at some selected time.
  bool has(const Selection& selection, const Wave& wave) const;
  int64_t cycle_at(uint32_t dispatch, int64_t ts) const;

  // In no particular order.
  void for_each_step(const Selection& selection,
                     const std::function<void(const Wave&, const Step&)>& visit) const;
  void for_each_stretch(const Selection& selection,
                        const std::function<void(const Wave&, const Stretch&)>& visit) const;
  // All of them, in order.
  std::vector<Step> steps_of(const Wave& wave) const;
  // What takes least to read and still has all of these waves, of which there must be one.
  Selection selection_of(std::span<const Wave> waves) const;

 private:
  // Module, kernel, address and text: traces of different programs use the same numbers for their modules.
  using LineKey = std::tuple<model::StringId, model::FunctionId, int64_t, model::StringId>;

  void add_wave(const model::Span& span, const SpanValues& values);
  void order_lines(const std::map<LineKey, model::StackId>& stacks);
  LineKey key_of(model::StackId stack, int64_t address, model::StringId text) const;
  const Wave* find(int64_t number) const;

  const model::Run& run_;
  std::vector<Wave> waves_;
  std::vector<Line> lines_;
  std::map<LineKey, uint32_t> line_ids_;
  std::map<uint32_t, int64_t> first_cycles_;  // by dispatch: the cycle at the run's time 0
};

}  // namespace wavelens::analysis::waves
