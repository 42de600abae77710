// The names of events: the kernel's generic ones, libpfm4's and PAPI's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/events/event.hpp"

namespace wavelens::record {

// Each knows events whether or not this machine can count them.
std::optional<Event> find_event(const std::string& name);
std::vector<Event> known_events();

// One for each library whose names cannot be used.
std::vector<Obstacle> missing_event_libraries();

// The parts of those, in pfm.cpp and papi.cpp.
namespace pfm {
Obstacle obstacle();
std::optional<Event> find(const std::string& name);
std::vector<Event> all();
}  // namespace pfm

namespace papi {
Obstacle obstacle();
std::optional<Event> find(const std::string& name);
std::vector<Event> all();
}  // namespace papi

}  // namespace wavelens::record
