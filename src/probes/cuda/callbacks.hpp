#pragma once

namespace wavelens::cuda {

// Becomes CUPTI's one subscriber. False, with the loss reported, if that fails.
bool subscribe(void* driver);
// Call it once the tracer has started.
void enable_callbacks();
void follow_frequent_calls(bool is_on);
void unsubscribe();

}  // namespace wavelens::cuda
