#pragma once

#include "analysis/code/listing.hpp"
#include "analysis/render/grid.hpp"

namespace wavelens::analysis::render {

// Unless it `shows_all`, long stretches that cost next to nothing are left out.
std::string listing_text(const Listing& listing, bool shows_all, const Style& style);

}  // namespace wavelens::analysis::render
