#include "record/faults/live_waves.hpp"

#include <fmt/core.h>

#include <set>

#include "format/directory.hpp"
#include "import/faults/code_names.hpp"

namespace wavelens::record {
namespace {

std::optional<importers::Wave::Index> index_of(const uint32_t (&index)[3]) {
  if (index[0] == ring::FaultWave::kUnknown) return std::nullopt;
  return importers::Wave::Index{index[0], index[1], index[2]};
}

}  // namespace

void LiveWaves::add_wave(const ring::FaultWave& record, std::string_view reason) {
  end_wave();
  const auto [place, is_new] =
      places_.try_emplace({record.code, record.pc, record.kernel}, state_.places.size());
  if (is_new) state_.places.push_back({.frames = {{fmt::format("{:#x}", record.pc)}}, .pc = record.pc});
  wave_ = importers::Wave{importers::amd_reason_text(reason), place->second, record.lanes,
                          index_of(record.block), index_of(record.thread)};
}

void LiveWaves::add_text(std::string_view title, std::string_view text) {
  if (!wave_) return;
  if (wave_->details.empty() || wave_->details.back().title != title)
    wave_->details.push_back({std::string(title)});
  wave_->details.back().text += text;
}

void LiveWaves::end_wave() {
  if (wave_) state_.add(std::move(*wave_));
  wave_.reset();
}

void LiveWaves::name_places(uint64_t code) {
  const std::optional<Frame> start = code_.start_of(code, "");
  if (!start) return;
  const format::Module& module = *start->place->module;
  const std::string path = format::code_object_path(out_.run.directory, module.id);
  const std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(open_regular_file(path));
  if (file == nullptr) return;
  const auto first = places_.lower_bound({code, 0, 0});
  const auto last = places_.upper_bound({code, UINT64_MAX, UINT64_MAX});
  std::vector<uint64_t> addresses;
  for (auto next = first; next != last; ++next)
    addresses.insert(addresses.end(), {std::get<1>(next->first), std::get<2>(next->first)});
  const importers::GpuCodeNames names(*file, addresses);
  for (auto next = first; next != last; ++next) {
    const uint64_t pc = std::get<1>(next->first);
    const uint64_t entry = std::get<2>(next->first) != 0 ? std::get<2>(next->first) : pc;
    importers::WavePlace& place = state_.places[next->second];
    place = {{}, module.path, names.symbol_at(entry), pc, names.disassembly_around(pc), path};
    if (place.kernel != names.symbol_at(pc)) {
      names.append_frames(entry, place.frames);
      place.frames = {{place.frames[0].function}};  // where it made the call is not known
    }
    names.append_frames(pc, place.frames);
  }
}

importers::GpuFault LiveWaves::take() {
  end_wave();
  std::set<uint64_t> objects;
  for (const auto& [address, place] : places_) objects.insert(std::get<0>(address));
  for (const uint64_t code : objects) name_places(code);
  places_.clear();
  return std::exchange(state_, {});
}

}  // namespace wavelens::record
