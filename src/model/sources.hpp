#pragma once

#include "model/recording.hpp"

namespace wavelens::model {

// Fills Run::sources, from the recording and then from where the search leads.
void add_sources(Run& run, const SourceSearch& search);

}  // namespace wavelens::model
