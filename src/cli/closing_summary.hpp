#pragma once

#include <string>

namespace wavelens::cli {

// About ten whole lines on a finished recording, sized for stderr. The last gives the command to type next.
// Throws Error if the recording cannot be read.
std::string closing_summary(const std::string& recording_path);

// Says where --gpu-thread-trace left its files, or that there are none.
void tell_of_thread_traces(const std::string& recording_path);

}  // namespace wavelens::cli
