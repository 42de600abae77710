// AMD's open-source rocprof-trace-decoder, which is opened at run time.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace wavelens::importers::waves {

// The layouts of the library's records. No package has its header without the library.
namespace abi {

enum class Record : int { kGeneration, kOccupancy, kReading, kWave, kWarning, kClock = 7, kClockRate };

struct Pc {
  uint64_t address;
  uint64_t object;  // 0 if it is in none
};

struct Occupancy {
  Pc kernel;
  uint64_t time;
  uint8_t reserved, unit, simd, slot;
  uint32_t flags;  // the lowest tells a beginning from an end
};

struct Reading {
  int64_t time;
  uint16_t counts[4];
  uint8_t unit, bank;
};

struct Stretch {
  int32_t state;
  int32_t duration;
};

struct Step {
  uint32_t category : 8;
  uint32_t stall : 24;
  int32_t duration;
  int64_t time;
  Pc pc;
};

struct Wave {
  uint8_t unit, simd, slot, unread[5];
  uint64_t size;  // of this record, which later releases may lengthen
  int64_t begin, end;
  uint64_t state_count, step_count;
  const Stretch* states;
  const Step* steps;
};

struct Clock {
  int64_t cycles;
  uint64_t ticks;
  uint64_t reserved;
};

static_assert(sizeof(Occupancy) == 32 && sizeof(Reading) == 24 && sizeof(Step) == 32 && sizeof(Wave) == 64);

}  // namespace abi

// Empty if there is none. The older, binary-only library of the same name is never chosen, or even loaded.
std::string find_decoder();

class Decoder {
 public:
  struct Instruction {
    std::string_view text;  // empty if it is not known
    uint64_t size = 0;
  };
  struct Client {
    // For kGeneration, `records` is the number itself.
    std::function<void(abi::Record kind, const void* records, size_t count)> take;
    std::function<Instruction(abi::Pc pc)> instruction_at;
  };

  // Throws Error, with how to get one.
  Decoder();

  // Throws Damage if the library gives up, and whatever the client throws.
  void decode(std::string_view bytes, const Client& client) const;

 private:
  void* library_ = nullptr;  // it stays loaded
};

}  // namespace wavelens::importers::waves
