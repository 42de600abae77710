// What CUPTI tells later, in buffers: the work that devices did, and the memory that was allocated.
#pragma once

namespace wavelens::cuda {

// False, with the loss reported, if that fails.
bool start_activities();
void stop_activities();
// Of kernels, copies and memsets. Allocations are always followed.
void follow_work(bool is_on);
// They cost a thread and a descriptor, so they are asked for only once the program has managed memory.
void enable_migrations();
void flush_activities(bool is_final);

}  // namespace wavelens::cuda
