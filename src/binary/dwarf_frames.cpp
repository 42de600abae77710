#include "binary/dwarf_frames.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "binary/die.hpp"

namespace wavelens::binary {
namespace {

constexpr uint64_t kNoUnit = UINT64_MAX;
constexpr size_t kUnitsPerThread = 4;
// libdw frees what it has read of units, and the .dwo files it has mapped, only when it is closed.
constexpr size_t kUnitsPerOpening = 128;
constexpr size_t kSplitUnitWeight = 16;

// libdw's state is not safe to share, so each thread has one of these over the same mapped files.
class DwarfHandle {
 public:
  DwarfHandle(DwarfFiles files, Pager& pager) : pager_(pager) {
    static std::mutex libelf_mutex;
    const std::lock_guard lock(libelf_mutex);
    main_.reset(dwarf_begin_elf(files.main->elf(), DWARF_C_READ, nullptr));
    if (files.shared == nullptr || !main_) return;
    shared_.reset(dwarf_begin_elf(files.shared->elf(), DWARF_C_READ, nullptr));
    if (shared_) dwarf_setalt(main_.get(), shared_.get());
  }

  // The unit after the last one returned, with its offset in .debug_info.
  std::optional<std::pair<uint64_t, Dwarf_Die>> next_unit() {
    pager_.step();
    Dwarf_Die unit;
    if (dwarf_get_units(main_.get(), last_, &last_, nullptr, nullptr, &unit, nullptr) != 0)
      return std::nullopt;
    return std::pair(dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit), unit);
  }

  // Offsets must ascend. libdw would pass the same headers by itself, but keep the page of each resident.
  std::optional<Dwarf_Die> unit_at(uint64_t offset) {
    while (const auto unit = next_unit()) {
      if (unit->first == offset) return unit->second;
    }
    return std::nullopt;
  }

 private:
  Pager& pager_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> shared_{nullptr, dwarf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> main_{nullptr, dwarf_end};
  Dwarf_CU* last_ = nullptr;
};

// Calls `visit(unit, range)` for all of .debug_aranges. libdw would first copy and sort them.
void for_each_listed_range(const ElfFile& file, Pager& pager, auto&& visit) {
  for (ByteReader section = file.reader(file.section_bytes(".debug_aranges")); !section.at_end();) {
    pager.step();
    const size_t size_before = section.rest().size();
    uint64_t offset_size = 0;
    ByteReader list = section.unit(offset_size);
    list.take(2);  // version
    const uint64_t unit = list.fixed(offset_size);
    const uint64_t address_size = list.byte();
    if (list.byte() != 0 || (address_size != 4 && address_size != 8)) continue;
    const size_t header_size = size_before - section.rest().size() - list.rest().size();
    list.take(-header_size % (2 * address_size));
    while (!list.at_end()) visit(unit, Range{list.fixed(address_size), list.fixed(address_size)});
  }
}

// The offset of each address's unit. Where several kept a copy of an inline function, the first counts.
std::vector<uint64_t> find_units(DwarfFiles files, Addresses addresses, uint64_t lowest_code_address,
                                 Pager& pager) {
  std::vector<uint64_t> units(addresses.size(), kNoUnit);
  const auto claim = [&](uint64_t unit, Range range) {
    for_each_in(addresses, range, [&](size_t i) { units[i] = std::min(units[i], unit); });
  };
  std::vector<uint64_t> listed;
  for_each_listed_range(*files.main, pager, [&](uint64_t unit, Range range) {
    if (listed.empty() || listed.back() != unit) listed.push_back(unit);
    if (range.start >= lowest_code_address) claim(unit, range);
  });
  if (std::find(units.begin(), units.end(), kNoUnit) == units.end()) return units;

  // Clang lists nothing, and its objects may be linked with GCC's.
  std::sort(listed.begin(), listed.end());
  DwarfHandle dwarf(files, pager);
  while (const auto unit = dwarf.next_unit()) {
    if (std::binary_search(listed.begin(), listed.end(), unit->first)) continue;
    for_each_range(unit->second, lowest_code_address, [&](Range range) { claim(unit->first, range); });
  }
  return units;
}

}  // namespace

std::vector<UnitFrames> read_dwarf_frames(DwarfFiles files, Addresses addresses, uint64_t lowest_code_address,
                                          const Effort& effort, Pager& pager) {
  const std::vector<uint64_t> units = find_units(files, addresses, lowest_code_address, pager);
  std::map<uint64_t, std::vector<uint64_t>> by_unit;
  for (size_t i = 0; i < units.size(); ++i) {
    if (units[i] != kNoUnit) by_unit[units[i]].push_back(addresses[i]);
  }
  std::vector<uint64_t> offsets;
  std::vector<UnitFrames> results;
  for (auto& [offset, unit_addresses] : by_unit) {
    offsets.push_back(offset);
    results.push_back({.addresses = std::move(unit_addresses)});
  }

  std::atomic<size_t> next = 0;
  run_on_threads(std::min(effort.threads, results.size() / kUnitsPerThread), [&] {
    std::optional<DwarfHandle> dwarf;
    size_t weight = kUnitsPerOpening;
    for (size_t i = 0; (i = next++) < results.size();) {
      if (weight >= kUnitsPerOpening) {
        dwarf.emplace(files, pager);
        weight = 0;
      }
      const std::optional<Dwarf_Die> unit = dwarf->unit_at(offsets[i]);
      if (unit) read_unit_frames(*files.main, *unit, lowest_code_address, results[i]);
      weight += !unit ? kUnitsPerOpening : results[i].is_split ? kSplitUnitWeight : 1;
      pager.check();
      effort.on_progress(i, results.size());
    }
  });
  std::erase_if(results, [](const UnitFrames& result) { return result.frames.empty(); });
  return results;
}

}  // namespace wavelens::binary
