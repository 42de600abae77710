// Where things are in a recording's directory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/vocabulary.hpp"

namespace wavelens::format {

// A recorder's own stream holds the facts and losses of the run, and no tracks.
std::string recorder_stream_path(const std::string& recording, std::string_view host, uint32_t pid);
std::string process_stream_path(const std::string& recording, const Process& process);
std::string names_directory(const std::string& recording);
std::string names_path(const std::string& recording, std::string_view module_id);

// All that there are, sorted.
std::vector<std::string> stream_paths(const std::string& recording);
std::vector<std::string> names_paths(const std::string& recording);

// Whether the path is a directory with a stream in it.
bool is_recording(const std::string& path);

}  // namespace wavelens::format
