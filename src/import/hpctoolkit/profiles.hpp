// profile.db: the totals of each thread and GPU stream.
#pragma once

#include <map>

#include "import/hpctoolkit/meta.hpp"

namespace wavelens::importers::hpctoolkit {

using TracksByProfile = std::map<uint64_t, TrackId>;

// Throws Damage, when `tracks` has those that it came to.
void read_profiles(DbFile& file, const Meta& meta, Trace& trace, TracksByProfile& tracks);

}  // namespace wavelens::importers::hpctoolkit
