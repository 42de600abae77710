#include "import/amd/pc_samples.hpp"

#include "base/text.hpp"
#include "binary/demangle.hpp"
#include "format/stalls.hpp"
#include "import/amd/words.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers::amd {
namespace {

// Of inlined code, "a.h:3 -> b.cpp:7", the innermost line.
Frame frame_at(std::string_view source, StringId function, Trace& trace) {
  source = trimmed(source.substr(0, source.find(" -> ")));
  const size_t colon = source.rfind(':');
  if (colon == std::string_view::npos) return {format::FrameKind::kGpu, function};
  const int64_t line =
      std::clamp<int64_t>(scaled_integer(source.substr(colon + 1)).value_or(0), 0, INT32_MAX);
  return {format::FrameKind::kGpu, function, 0, trace.string(source.substr(0, colon)),
          static_cast<uint32_t>(line)};
}

std::string stall_metric(std::string_view reason) {
  constexpr std::string_view kEndOfPrefix = "reason_";
  const std::string words = lower_case(reason);
  const size_t prefix = words.find(kEndOfPrefix);
  return format::stall_metric(prefix == std::string::npos ? words
                                                          : words.substr(prefix + kEndOfPrefix.size()));
}

}  // namespace

void PcSamples::add_dispatch(int64_t id, StringId kernel, TrackId queue) {
  const auto [entry, is_new] = demangled_.try_emplace(kernel);
  if (is_new) entry->second = trace_.string(binary::demangle(trace_.text(kernel)));
  if (id != kUntold) dispatches_[id] = {entry->second, queue};
}

void PcSamples::add(const PcSample& sample) {
  const auto known = dispatches_.find(sample.dispatch);
  without_kernel_ += static_cast<uint64_t>(known == dispatches_.end());
  const Launched launched = known != dispatches_.end()
                                ? known->second
                                : Launched{trace_.string("[unknown kernel]"), tracks_.whole()};
  const Frame frame = frame_at(sample.source, launched.function, trace_);
  const StackId stack = trace_.stack(0, trace_.frame(frame));
  trace_.add_sample(launched.track, trace_.metric("gpu_samples", "count"), sample.time, 1, stack);

  Sums& sums = instructions_[{sample.code_object, sample.offset, trace_.string(sample.instruction), stack}];
  sums.frame = frame;
  ++sums.by_metric[trace_.string("samples")];
  if (sample.was_issued == kUntold) return;
  ++sums.by_metric[trace_.string(sample.was_issued != 0 ? "issued" : "stalled")];
  // A wave that issued has a reason too, which means nothing.
  if (sample.was_issued == 0 && !sample.stall_reason.empty())
    ++sums.by_metric[trace_.string(stall_metric(sample.stall_reason))];
}

void PcSamples::finish() {
  for (const auto& [place, sums] : instructions_) {
    const auto& [code_object, offset, text, stack] = place;
    for (const auto& [metric, count] : sums.by_metric) {
      trace_.add_instruction(process_, {code_object, sums.frame.function, offset, text, sums.frame.file,
                                        sums.frame.line, stack, metric, count});
    }
  }
  if (without_kernel_ == 0) return;
  trace_.add_loss("a PC sample is of a dispatch that the files lack, so its kernel is unknown",
                  "Run rocprofv3 with --kernel-trace too, and open the whole folder.", without_kernel_);
}

}  // namespace wavelens::importers::amd
