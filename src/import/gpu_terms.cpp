#include "import/gpu_terms.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "format/gpu_names.hpp"

namespace wavelens::importers {

std::string_view copy_direction(std::string_view name) {
  namespace direction = format::direction;
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"hosttodevice", direction::kToDevice},
      {"devicetohost", direction::kToHost},
      {"devicetodevice", direction::kInDevice},
      {"hosttohost", direction::kInHost},
      {"peertopeer", direction::kToPeer},
      {"htod", direction::kToDevice},
      {"htoa", direction::kToDevice},
      {"dtoh", direction::kToHost},
      {"atoh", direction::kToHost},
      {"dtod", direction::kInDevice},
      {"dtoa", direction::kInDevice},
      {"atod", direction::kInDevice},
      {"atoa", direction::kInDevice},
      {"htoh", direction::kInHost},
      {"ptop", direction::kToPeer}};
  std::string letters;
  for (const unsigned char c : name) {
    if (std::isalpha(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  for (const auto& [spelling, ours] : kSpellings) {
    if (letters.find(spelling) != std::string::npos) return ours;
  }
  return direction::kUnknown;
}

bool is_synchronizing_call(std::string_view name) {
  return name.find("Synchronize") != std::string_view::npos || name.starts_with("hsa_signal_wait");
}

std::string_view kernel_name(std::string_view symbol) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return symbol;
}

GpuValueNames::GpuValueNames(Trace& trace)
    : registers(trace.string(format::span_value::kRegisters)),
      scalar_registers(trace.string(format::span_value::kScalarRegisters)),
      shared_bytes(trace.string(format::span_value::kSharedBytes)),
      scratch_bytes(trace.string(format::span_value::kScratchBytes)),
      pageable(trace.string(format::span_value::kPageable)),
      communication(trace.string(format::span_value::kCommunication)),
      synchronizes(trace.string(format::span_value::kSynchronizes)) {
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    grid[axis] = trace.string(format::span_value::kGrid[axis]);
    block[axis] = trace.string(format::span_value::kBlock[axis]);
  }
}

}  // namespace wavelens::importers
