#include "analysis/waves/wave_trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "format/stalls.hpp"

namespace wavelens::analysis::waves {
namespace {

namespace said = format::waves;
namespace value = said::value;

// Any tool's trace may use our categories, and this keeps its numbers from overflowing.
int64_t bounded(int64_t cycles) {
  return std::clamp(cycles, -(int64_t{1} << 58), int64_t{1} << 58);
}

model::FrameId outermost_frame(const model::CallPaths& paths, model::StackId stack) {
  while (paths.nodes[stack].parent != 0) stack = paths.nodes[stack].parent;
  return paths.nodes[stack].frame;
}

}  // namespace

bool has_waves(const model::Run& run) {
  return run.has_spans(said::kWave) &&
         std::ranges::count(run.tracks, model::TrackKind::kWaveSlot, &model::Track::kind) != 0;
}

WaveTrace::WaveTrace(const model::Run& run) : run_(run) {
  if (!has_waves(run)) return;
  std::map<LineKey, model::StackId> stacks;
  for (const format::Instruction& row : run.instructions) {
    if (run.strings[row.metric] == format::instruction_metric::kHits)
      stacks.try_emplace(key_of(row.stack, row.address, row.text), row.stack);
  }
  constexpr std::string_view kCategories[] = {said::kWave, said::kInstruction};
  Selection(run, {}).for_each_span_among(kCategories, [&](const model::Span& span, const SpanValues& values) {
    if (run.strings[span.category] == said::kWave) return add_wave(span, values);
    stacks.try_emplace(key_of(span.stack, values.find(value::kAddress).value_or(-1), span.name), span.stack);
  });
  std::ranges::sort(waves_, {}, &Wave::number);
  order_lines(stacks);
}

void WaveTrace::add_wave(const model::Span& span, const SpanValues& values) {
  if (run_.tracks[span.track].kind != model::TrackKind::kWaveSlot) return;
  const auto number = [&](std::string_view name) { return bounded(values.find(name).value_or(0)); };
  const uint32_t dispatch = run_.tracks[span.track].process;
  const int64_t begin = number(value::kBeginCycle);
  first_cycles_[dispatch] = begin - bounded(span.ts);
  waves_.push_back({number(value::kWave), span.track, dispatch, span.name, begin,
                    begin + bounded(span.duration), number(value::kEngine), number(value::kUnit),
                    number(value::kSimd), number(value::kSlot), values.find(value::kSteps)});
}

void WaveTrace::order_lines(const std::map<LineKey, model::StackId>& stacks) {
  for (const auto& [key, stack] : stacks) {
    const auto& [module, kernel, address, text] = key;
    line_ids_[key] = static_cast<uint32_t>(lines_.size());
    lines_.push_back({module, address, text, stack, outermost_frame(run_.paths, stack)});
  }
}

WaveTrace::LineKey WaveTrace::key_of(model::StackId stack, int64_t address, model::StringId text) const {
  const model::FunctionId kernel = run_.paths.frames[outermost_frame(run_.paths, stack)].function;
  return {run_.paths.functions[kernel].module, kernel, address, text};
}

std::vector<uint32_t> WaveTrace::dispatches() const {
  std::vector<uint32_t> dispatches;
  for (const auto& [dispatch, cycle] : first_cycles_) dispatches.push_back(dispatch);
  return dispatches;
}

const Wave* WaveTrace::find(int64_t number) const {
  const auto found = std::ranges::lower_bound(waves_, number, {}, &Wave::number);
  return found != waves_.end() && found->number == number ? &*found : nullptr;
}

const Wave& WaveTrace::traced_wave(int64_t number) const {
  constexpr const char* kRemedy = "Choose one that 'wavelens report --view waves' lists with instructions.";
  const Wave* wave = find(number);
  if (wave == nullptr) throw UsageError(fmt::format("there is no wave {}", number), kRemedy);
  if (!wave->steps)
    throw UsageError(fmt::format("wave {} ran on a compute unit whose instructions were not traced", number),
                     kRemedy);
  return *wave;
}

int64_t WaveTrace::cycle_at(uint32_t dispatch, int64_t ts) const {
  return first_cycles_.at(dispatch) + bounded(ts);
}

bool WaveTrace::has(const Selection& selection, const Wave& wave) const {
  const int64_t first = first_cycles_.at(wave.dispatch);
  return selection.has_track(wave.track) &&
         selection.filter().time.overlaps({wave.begin - first, wave.end - first}) &&
         (selection.filter().names.empty() || selection.has_name(wave.kernel));
}

void WaveTrace::for_each_step(const Selection& selection,
                              const std::function<void(const Wave&, const Step&)>& visit) const {
  selection.for_each_span(said::kInstruction, [&](const model::Span& span, const SpanValues& values) {
    const Wave* wave = find(values.find(value::kWave).value_or(0));
    if (wave == nullptr) return;
    const auto number = [&](std::string_view name) { return bounded(values.find(name).value_or(0)); };
    const auto pipe = static_cast<size_t>(number(value::kPipe));
    visit(*wave, {number(value::kStep), cycle_at(wave->dispatch, span.ts), bounded(span.duration),
                  number(value::kStall), number(value::kIdle), values.find(value::kAwaitedAt).value_or(-1),
                  line_ids_.at(key_of(span.stack, values.find(value::kAddress).value_or(-1), span.name)),
                  static_cast<said::Pipe>(pipe < std::size(said::kPipeNames) ? pipe : 0), span.link_in != 0});
  });
}

// A state has no call path and may begin before the selected time, so the selection is applied here.
void WaveTrace::for_each_stretch(const Selection& selection,
                                 const std::function<void(const Wave&, const Stretch&)>& visit) const {
  Filter filter = selection.filter();
  const model::TimeRange time = filter.time;
  filter.names.clear();
  filter.time.low = model::TimeRange::all().low;
  Selection(run_, filter).for_each_span(said::kState, [&](const model::Span& span, const SpanValues& values) {
    const Wave* wave = find(values.find(value::kWave).value_or(0));
    const auto* name = std::ranges::find(said::kStateNames, run_.strings[span.name]);
    const int64_t begin = std::max(bounded(span.ts), time.low);
    const int64_t end = std::min(bounded(span.ts) + bounded(span.duration) - 1, time.high) + 1;
    if (wave == nullptr || name == std::end(said::kStateNames) || end <= begin) return;
    if (!selection.filter().names.empty() && !selection.has_name(wave->kernel)) return;
    visit(*wave,
          {cycle_at(wave->dispatch, begin), end - begin, static_cast<said::State>(name - said::kStateNames)});
  });
}

Selection WaveTrace::selection_of(std::span<const Wave> waves) const {
  Filter filter;
  int64_t first = INT64_MAX;
  for (const Wave& wave : waves) {
    filter.tracks.push_back(wave.track);
    first = std::min(first, wave.begin - first_cycles_.at(wave.dispatch));
  }
  filter.time.low = first;
  return {run_, std::move(filter)};
}

std::vector<Step> WaveTrace::steps_of(const Wave& wave) const {
  std::vector<Step> steps;
  for_each_step(selection_of({&wave, 1}), [&](const Wave& owner, const Step& step) {
    if (owner.number == wave.number) steps.push_back(step);
  });
  std::ranges::sort(steps, {}, &Step::index);
  return steps;
}

}  // namespace wavelens::analysis::waves
