#pragma once

#include "model/digest.hpp"

namespace wavelens::model {

// Makes the run's facts from those of its streams. Where each rank had a recorder, they are the lowest
// rank's, but for times and the ending, which are the job's. Ranks that are missing or were cut short become
// losses.
void settle_facts(Digest& digest);

}  // namespace wavelens::model
