// The words for each thing that can go unmeasured while recording.
#pragma once

#include <cstdint>

#include "format/ring.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::record::losses {

format::Loss of_mishap(ring::Mishap mishap, uint64_t count);

format::Loss cut_stack(int64_t cpu_ns);
format::Loss guessed_stack(int64_t cpu_ns);
format::Loss blocked_signal(int64_t cpu_ns);
format::Loss missed_thread(int64_t cpu_ns);
format::Loss unknown_python(uint32_t version);
format::Loss forbidden_stack();
format::Loss no_task_clocks();
format::Loss no_outside_event(int error_number, int64_t cpu_ns);
format::Loss outside_kernel_time(int64_t cpu_ns);
format::Loss outside_samples_dropped(int64_t cpu_ns);
format::Loss missed_from_outside(int64_t cpu_ns);
format::Loss needs_runtime();
format::Loss late_python_frames(int64_t cpu_ns);
format::Loss no_window();
format::Loss gpu_when_attached();
format::Loss damaged_ring();
format::Loss no_room_for_ring();
format::Loss unsampled_time(int64_t cpu_ns);
format::Loss unwritten(int error_number, uint64_t events, int64_t cpu_ns);

}  // namespace wavelens::record::losses
