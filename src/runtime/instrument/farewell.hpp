// The end of a process that started its own recorder: see format/instrument.hpp.
#pragma once

namespace wavelens::runtime {

bool is_served();
// Returns when the recording is complete, or the recorder has gone.
void bid_farewell(int status);

}  // namespace wavelens::runtime
