// A Run as bytes, so that a recording can be opened again without reading its streams.
#pragma once

#include <functional>

#include "model/archive.hpp"
#include "model/run.hpp"

namespace wavelens::model {

void pack_run(const Run& run, Packer& packer);

// `read` takes the place of each SegmentInfo::read.
Run unpack_run(Unpacker& unpacker, const std::function<format::Batch(const ChunkPlace&)>& read);

}  // namespace wavelens::model
