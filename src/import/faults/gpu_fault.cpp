#include "import/faults/gpu_fault.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace wavelens::importers {

bool GpuFault::has_room_for_details(size_t place) const {
  constexpr size_t kMostForAny = size_t{16} << 20;
  constexpr size_t kMostForFirsts = size_t{48} << 20;
  const bool is_first = place >= has_wave_.size() || !has_wave_[place];
  return detail_bytes_ < (is_first ? kMostForFirsts : kMostForAny);
}

void GpuFault::add(Wave wave) {
  if (!has_room_for_details(wave.place)) {
    wave.details.clear();
    ++waves_without_details;
  }
  for (const WaveDetail& detail : wave.details) detail_bytes_ += detail.text.size();
  has_wave_.resize(std::max(has_wave_.size(), wave.place + 1));
  has_wave_[wave.place] = true;
  waves.push_back(std::move(wave));
}

const Wave* GpuFault::culprit() const {
  const auto found = std::ranges::find_if(waves, [](const Wave& wave) { return !wave.reason.empty(); });
  return found == waves.end() ? nullptr : &*found;
}

std::string amd_reason_text(std::string_view names) {
  constexpr std::pair<std::string_view, std::string_view> kWords[] = {
      {"ASSERT_TRAP", "failed assert or trap"},        {"TRAP", "trap"},
      {"MEMORY_VIOLATION", "illegal memory access"},   {"ADDRESS_ERROR", "address out of range"},
      {"APERTURE_VIOLATION", "address out of range"},  {"ILLEGAL_INSTRUCTION", "illegal instruction"},
      {"INT_DIVIDE_BY_0", "integer division by zero"}, {"ECC_ERROR", "uncorrectable memory error"}};
  for (const std::string_view name : split(names, '|')) {
    for (const auto& [known, words] : kWords) {
      if (name == known) return std::string(words).append(" (").append(names).append(")");
    }
  }
  return std::string(names);
}

}  // namespace wavelens::importers
