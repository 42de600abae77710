// Stops, reads and resumes this process's waves through ROCdbgapi. One thread at a time may use it.
#pragma once

#include <string_view>

#include "format/fault_records.hpp"

namespace wavelens::rocm {

struct WaveListener {
  // The pc and the kernel are addresses in the process. Returns whether the wave's registers are wanted.
  bool (*on_wave)(ring::FaultWave wave, std::string_view reason);
  void (*on_text)(std::string_view title, std::string_view text);
  void (*on_end)();
  void (*on_trouble)(const char* reason, const char* remedy);
};

// `library` is ROCdbgapi's handle. False if it is of no use, and the listener has then been told why.
bool attach_debugger(void* library, bool is_precise, const WaveListener& listener);
// Tells of the waves that have faulted, and then hands their faults on to HSA. With `wants_running`, the
// others are stopped for a moment and told of too.
void serve_debugger(bool wants_running);
void detach_debugger();

}  // namespace wavelens::rocm
