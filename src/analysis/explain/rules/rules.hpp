// Each rule recognises its kind of trouble, says how the run would go without it, and lets the replay tell
// what that is worth. A new one needs a line here, and one in explanation.cpp.
#pragma once

#include "analysis/explain/rules/inquiry.hpp"

namespace wavelens::analysis::explain {

// code.cpp
void find_hot_spots(Inquiry& inquiry);
void find_slow_io(Inquiry& inquiry);
void find_blocking(Inquiry& inquiry);

// allocator.cpp
void find_allocator_churn(Inquiry& inquiry);

// instructions.cpp
void find_atomic_contention(Inquiry& inquiry);
void find_kernel_hot_spot(Inquiry& inquiry);

// contention.cpp
void find_lock_contention(Inquiry& inquiry);
void find_gil_contention(Inquiry& inquiry);

// processors.cpp: oversubscription, and a quota
void find_processor_lack(Inquiry& inquiry);

// teams.cpp: serial sections, and imbalance
void find_idle_teams(Inquiry& inquiry);

// turns.cpp: after the rules for teams and locks
void find_workers_by_turns(Inquiry& inquiry);

// hidden_costs.cpp: exceptions, and conversions
void find_hidden_costs(Inquiry& inquiry);

// ranks.cpp
void find_stragglers(Inquiry& inquiry);
void find_tiny_messages(Inquiry& inquiry);

// data_loader.cpp
void find_data_loader(Inquiry& inquiry);

// feeding.cpp
std::string gpu_idle_text(const Inquiry& inquiry);
void find_gpu_starvation(Inquiry& inquiry);
void find_launch_bound(Inquiry& inquiry);
void find_needless_syncs(Inquiry& inquiry);

// transfers.cpp
void find_bad_copies(Inquiry& inquiry);
void find_no_overlap(Inquiry& inquiry);

// kernels.cpp
void find_low_occupancy(Inquiry& inquiry);
void find_memory_bound(Inquiry& inquiry);
void find_gpu_throttling(Inquiry& inquiry);

// sampling_cost.cpp: once the findings are in order
void ask_for_fewer_samples(Inquiry& inquiry);

}  // namespace wavelens::analysis::explain
