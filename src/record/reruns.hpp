#pragma once

#include "record/recorder.hpp"

namespace wavelens::record {

// Records the command once for each pass that its GPU counters take. Each run replaces the recording of the
// one before, and takes over its counters. Throws as record() does.
Recorded record_each_pass(RecordOptions options);

}  // namespace wavelens::record
