// What a process says as it crashes, and what the GPU probes say under `wavelens catch`.
#pragma once

#include <cstdint>

namespace wavelens::ring {

// The one record of the crash topic. There is one for each thread.
struct alignas(8) CrashRecord {
  enum class Role : uint8_t {
    kCrashed,
    kRunning,
    kBlocked,
    kSilent,  // another thread writes this for it, with no stack
  };

  uint64_t ticks;
  uint32_t tid;
  Role role;
  // The rest is only of kCrashed.
  bool is_stack_overflow;
  int32_t signal;
  int32_t code;
  uint32_t sender_pid;  // 0 unless another process sent the signal
  uint64_t address;
};

// The first word of a GpuEvent::kFault. What follows it is the struct of that name.
enum class FaultPart : uint64_t { kLaunch, kSettled, kFailure, kWave, kWaveText, kLastWave };

// The name is the kernel's, mangled. It comes before the launch's call does.
struct alignas(8) FaultLaunch {
  FaultPart part = FaultPart::kLaunch;
  uint64_t link = 0;
  uint64_t context = 0;
  uint64_t stream = 0;  // what is launched into one runs in order
  bool is_graph = false;
};

// All that was launched before the event's ticks has finished well.
struct FaultSettled {
  static constexpr uint64_t kAllStreams = UINT64_MAX;

  FaultPart part = FaultPart::kSettled;
  uint64_t context = 0;
  uint64_t stream = kAllStreams;
};

// The name is the reason. If it has a call path, that is where the program learnt of it.
struct alignas(8) FaultFailure {
  FaultPart part = FaultPart::kFailure;
  uint64_t link = 0;  // of the launch that is known to have caused it
  uint64_t address = 0;
  bool has_address = false;
};

// The name is why it stopped, in AMD's words joined by "|". It is empty if the wave was running.
struct alignas(8) FaultWave {
  static constexpr uint32_t kUnknown = UINT32_MAX;

  FaultPart part = FaultPart::kWave;
  uint64_t code = 0;    // as in GpuCodePiece; 0 if the pc is in none
  uint64_t pc = 0;      // the ELF address in that
  uint64_t kernel = 0;  // likewise its entry; 0 if unknown
  uint64_t lanes = 0;   // a bit for each active one
  uint32_t block[3] = {kUnknown, kUnknown, kUnknown};
  uint32_t thread[3] = {kUnknown, kUnknown, kUnknown};  // of the first active lane
};

// The name is a title, and text follows. It belongs to the last wave, and goes on from text of the same
// title.
struct FaultWaveText {
  FaultPart part = FaultPart::kWaveText;
};

struct FaultLastWave {
  FaultPart part = FaultPart::kLastWave;
};

}  // namespace wavelens::ring
