#pragma once

#include <string>
#include <vector>

#include "format/session.hpp"

namespace wavelens::record {

// The recorder's environment with what injects the runtime and the probes added.
// Throws Error if the runtime is not installed.
std::vector<std::string> injected_environment(const ring::Session& session, const std::string& socket_path,
                                              const std::string& gpu_plan);
std::vector<std::string> own_environment();
void set_variable(std::vector<std::string>& environment, const std::string& name, const std::string& value);

}  // namespace wavelens::record
