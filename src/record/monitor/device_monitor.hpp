#pragma once

#include <memory>

#include "record/recording.hpp"

namespace wavelens::record {

// Records the counters of each GPU that the processes use, from when they first do.
std::unique_ptr<Chore> make_device_monitor(Recording& recording);

}  // namespace wavelens::record
