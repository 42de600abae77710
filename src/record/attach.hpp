#pragma once

#include "record/recorder.hpp"

namespace wavelens::record {

// Records a running process and its descendants from outside, until they end, the time is up or the recorder
// is interrupted. Throws Error, naming the permission that is missing, only before it begins.
Recorded attach(const RecordOptions& options);

}  // namespace wavelens::record
