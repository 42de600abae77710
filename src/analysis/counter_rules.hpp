// What a counter's readings mean.
#pragma once

#include <string>
#include <string_view>

#include "model/run.hpp"

namespace wavelens::analysis {

// A level holds until the next reading. A total is turned into its rate between two readings, and a
// percentage of CPU use is that already.
enum class Course { kLevel, kRate, kTotal };

Course course_of(model::TrackKind kind, std::string_view name);

// Of its readings, and so not of a total's rate.
std::string counter_unit(const model::Run& run, model::TrackId track, std::string_view name);

}  // namespace wavelens::analysis
