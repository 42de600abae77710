#pragma once

#include <optional>
#include <string>

#include "model/digest.hpp"
#include "model/merge/workspace.hpp"

namespace wavelens::model {

// Does ahead what open_recording would, and keeps it in the recording. Each member of the crew calls it, and
// the leader gets the result. Throws Error.
std::optional<Digest> merge_recording(const std::string& path, const merge::Crew& crew);

}  // namespace wavelens::model
