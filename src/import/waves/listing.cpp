#include "import/waves/listing.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "binary/demangle.hpp"
#include "format/stalls.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers::waves {
namespace {

// From the outermost.
std::vector<format::NamedFrame> inline_chain(std::string_view source) {
  constexpr std::string_view kArrow = " -> ";
  std::vector<format::NamedFrame> chain;
  while (!source.empty()) {
    const std::string_view part = source.substr(0, source.find(kArrow));
    source.remove_prefix(std::min(part.size() + kArrow.size(), source.size()));
    const size_t colon = part.rfind(':');
    if (colon == std::string_view::npos) continue;
    const int64_t line = whole_number(trimmed(part.substr(colon + 1))).value_or(0);
    chain.push_back(
        {"", trimmed(part.substr(0, colon)), static_cast<uint32_t>(std::clamp<int64_t>(line, 0, INT32_MAX))});
  }
  std::ranges::reverse(chain);
  return chain;
}

}  // namespace

void Listing::add_function(CodeAddress start, std::string_view name) {
  functions_[start] = trace_.string(binary::demangle(name));
}

StringId Listing::function_at(CodeAddress place) const {
  const auto after = functions_.upper_bound(place);
  if (after == functions_.begin() || std::prev(after)->first.object != place.object)
    return trace_.string("[unknown kernel]");
  return std::prev(after)->second;
}

uint32_t Listing::add_line(CodeAddress place, std::string_view text, std::string_view source) {
  return add_line(place, text, inline_chain(source));
}

uint32_t Listing::add_line(CodeAddress place, std::string_view text,
                           std::span<const format::NamedFrame> frames) {
  constexpr format::NamedFrame kNoSource;
  Line line{.place = place, .text = trace_.string(trimmed(text)), .function = function_at(place)};
  const StringId module = place.address < 0 ? 0 : trace_.string(fmt::format("code object {}", place.object));
  for (const format::NamedFrame& frame : frames.empty() ? std::span(&kNoSource, 1) : frames) {
    line.innermost = {format::FrameKind::kGpu, line.function, module, trace_.string(frame.file), frame.line};
    if (line.stack != 0) {
      // JSON tells where inlined code is from, but not the function's name.
      line.innermost.kind = format::FrameKind::kInline;
      line.innermost.function = trace_.string(
          frame.function.empty() ? fmt::format("[inlined from {}]", base_name(frame.file)) : frame.function);
    }
    line.stack = trace_.stack(line.stack, trace_.frame(line.innermost));
  }
  lines_.push_back(line);
  return static_cast<uint32_t>(lines_.size() - 1);
}

uint32_t Listing::unknown_line() {
  if (!unknown_line_) unknown_line_ = add_line({-1, -1}, "[unknown instruction]", "");
  return *unknown_line_;
}

void Listing::write_metric(ProcessId process, uint32_t line, std::string_view metric, int64_t value) {
  const Line& row = lines_[line];
  trace_.add_instruction(process,
                         {row.innermost.module, row.function, row.place.address, row.text, row.innermost.file,
                          row.innermost.line, row.stack, trace_.string(metric), value});
}

void Listing::write_costs(ProcessId process) {
  namespace metric = format::instruction_metric;
  for (uint32_t line = 0; line < lines_.size(); ++line) {
    const Costs& costs = lines_[line].costs;
    write_metric(process, line, metric::kHits, costs.hits);
    if (costs.hits == 0) continue;
    for (const auto& [name, cycles] :
         {std::pair(metric::kLatency, costs.latency), std::pair(metric::kStall, costs.stall),
          std::pair(metric::kIdle, costs.idle)}) {
      if (cycles >= 0) write_metric(process, line, name, cycles);
    }
  }
  if (!unknown_line_ || lines_[*unknown_line_].costs.hits == 0) return;
  trace_.add_loss("a wave ran an instruction whose code is not in the trace",
                  "Keep code.json with the wave files, and the .out code objects with the .att files.",
                  static_cast<uint64_t>(lines_[*unknown_line_].costs.hits));
}

}  // namespace wavelens::importers::waves
