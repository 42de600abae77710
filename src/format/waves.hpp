// How a thread trace is said in the vocabulary. One shader cycle is one nanosecond, so cycles stay exact.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::format::waves {

// The categories of spans on a kWaveSlot track. Each dispatch is a process.
constexpr std::string_view kWave = "wave";                // named after its kernel
constexpr std::string_view kInstruction = "instruction";  // one execution, named by its text
constexpr std::string_view kState = "wave_state";         // named by one of kStateNames

namespace value {
constexpr std::string_view kWave = "wave";  // of all three: its number in the run, from 1
// Of a wave.
constexpr std::string_view kBeginCycle = "begin_cycle";  // by the GPU's own count
constexpr std::string_view kEngine = "shader_engine";
constexpr std::string_view kUnit = "compute_unit";
constexpr std::string_view kSimd = "simd";
constexpr std::string_view kSlot = "slot";
constexpr std::string_view kSteps = "instructions";  // only if they were traced
// Of an instruction, whose duration is its latency.
constexpr std::string_view kStep = "step";        // its place in its wave, from 0
constexpr std::string_view kAddress = "address";  // in the module of its stack
constexpr std::string_view kPipe = "pipe";
constexpr std::string_view kStall = "stall";
constexpr std::string_view kIdle = "idle";
constexpr std::string_view kAwaitedAt = "awaited_at";  // of a memory operation: the step that waits for it
}  // namespace value

enum class State : uint8_t { kIdle, kExec, kWait, kStall };
constexpr std::string_view kStateNames[] = {"idle", "exec", "wait", "stall"};

// The numbers are stored: add new ones at the end.
enum class Pipe : uint8_t {
  kOther,
  kScalar,
  kVector,
  kMatrix,
  kScalarMemory,
  kVectorMemory,
  kFlat,
  kShared,
  kBranch,
  kImmediate,
  kMessage,
  kRay,
};
constexpr std::string_view kPipeNames[] = {"other", "salu", "valu",   "matrix", "smem",    "vmem",
                                           "flat",  "lds",  "branch", "immed",  "message", "ray"};

// The metrics of samples, in cycles, on an instruction's stack.
constexpr std::string_view kLatencyMetric = "wave_latency";
constexpr std::string_view kStallMetric = "wave_stall";
constexpr std::string_view kIdleMetric = "wave_idle";

// A counter of a compute unit is on its dispatch's own track, and named like "SQ_WAVES:se0.cu1". Its value is
// the count in the period that begins with it.
constexpr char kCounterPlace = ':';
constexpr std::string_view kClockCounter = "shader_clock_hz";

// A fact that holds the text of a source file which came with the trace. The file's path follows.
constexpr std::string_view kSourceFactPrefix = "import_source.";

}  // namespace wavelens::format::waves
