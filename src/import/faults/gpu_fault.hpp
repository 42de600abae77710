// The state of a GPU's waves at a fault or a hang, whichever vendor's dump, log or debugger told it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavelens::importers {

struct CodeFrame {
  std::string function;
  std::string file;
  uint32_t line = 0;
  bool is_inline = false;
};

// An instruction, and the calls that led to it.
struct WavePlace {
  std::vector<CodeFrame> frames;  // from the kernel
  std::string module;
  std::string kernel;  // mangled, if that is known
  uint64_t pc = 0;
  std::string disassembly;
  std::string code_object;  // where it was saved, or loaded from
};

struct WaveDetail {
  std::string title;
  std::string text;
};

struct Wave {
  using Index = std::array<uint32_t, 3>;

  std::string reason;  // empty if it was running
  size_t place = 0;
  std::optional<uint64_t> lanes;
  std::optional<Index> block;
  std::optional<Index> thread;
  std::vector<WaveDetail> details;
};

struct GpuFault {
  std::string reason;  // if the waves do not tell it
  std::optional<uint64_t> address;
  std::vector<WavePlace> places;
  std::vector<Wave> waves;
  uint64_t waves_without_details = 0;

  // Registers and memory take up to half a megabyte for each wave, so beyond a limit only the first wave at
  // each place keeps them.
  bool has_room_for_details(size_t place) const;
  void add(Wave wave);
  // The first that faulted, or null.
  const Wave* culprit() const;

 private:
  size_t detail_bytes_ = 0;
  std::vector<bool> has_wave_;  // by place
};

// AMD's names for why a wave stopped, such as "ASSERT_TRAP|FP_OVERFLOW", in plain words.
std::string amd_reason_text(std::string_view names);

}  // namespace wavelens::importers
