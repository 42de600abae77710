// Which code experiments may speed up.
#pragma once

#include <set>
#include <string>

#include "record/causal/options.hpp"

namespace wavelens::record {

bool is_system_module(const std::string& path);
// The system's libraries and headers are left out unless the options ask for something by name.
bool admits_module(const ScopeOptions& scope, const std::string& path);
// Of a module that is admitted. The file is empty if it is not known.
bool admits_frame(const ScopeOptions& scope, const std::string& function, const std::string& file);

// A sentence and a space, with the functions that --function nearly matches. Empty if there are none.
std::string near_names_text(const ScopeOptions& scope, const std::set<std::string>& functions);

bool is_narrowed(const ScopeOptions& scope);
// As it would be typed.
std::string scope_text(const ScopeOptions& scope);

}  // namespace wavelens::record
