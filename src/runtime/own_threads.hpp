// A process ends with its last thread, so the threads of probes must not outlive the program's.
#pragma once

namespace wavelens::runtime {

// A probe's thread adds 1 as it starts, and -1 before it returns.
void count_own_thread(int change);
void note_end_of_main_thread();
void forget_own_threads();  // in the child of a fork

// Where /proc is missing, it is true as soon as the main thread has ended.
bool only_own_threads_remain();

}  // namespace wavelens::runtime
