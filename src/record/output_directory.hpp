#pragma once

#include <string>

namespace wavelens::record {

// Creates the recording's directory and returns its path. With no path given, it is named after the program
// and the time. Throws Error if that would overwrite anything, unless it is a recording and `may_replace`.
std::string create_output_directory(std::string path, const std::string& program, bool may_replace);

// Removes only the files that wavelens writes, and then the directory if that has emptied it.
void remove_recording(const std::string& path);

}  // namespace wavelens::record
