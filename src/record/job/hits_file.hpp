// Hits as bytes, in which one rank hands them to another. They last no longer than the job.
#pragma once

#include <string>
#include <string_view>

#include "record/seal/hits.hpp"

namespace wavelens::record {

std::string hits_as_bytes(const Hits& hits);
// Stops where the bytes are cut short or malformed. Readers seal whatever is lost that way.
void add_hits_from_bytes(Hits& hits, std::string_view bytes);

}  // namespace wavelens::record
