// Sealing for a whole job. Each rank leaves its hits in a file, and the last to end seals them all, so that a
// binary is read once and not once for each rank.
#pragma once

#include <functional>

#include "record/job/member.hpp"
#include "record/seal/hits.hpp"

namespace wavelens::record {

// The right to append to the names files, for appends from two machines could overwrite each other. If its
// holder is killed, no recorder gets it again, and readers seal what is left.
bool take_names_lease(const JobMember& member);
void return_names_lease(const JobMember& member);

// Leaves the job. The hits have the descriptors that the recorder holds. Returns whether this member is the
// one to sum the job up.
bool seal_and_leave(JobMember& member, Hits hits, const std::function<void(Hits&)>& seal);

}  // namespace wavelens::record
