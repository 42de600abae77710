// A Run or a Digest as bytes, so that a recording can be opened again without reading its streams.
#pragma once

#include <functional>

#include "model/archive.hpp"
#include "model/digest.hpp"

namespace wavelens::model {

std::string pack_digest(const Digest& digest);
Digest unpack_digest(std::string_view bytes);

// Where bytes were put that are needed only when a segment is read.
struct Shelf {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t hash = 0;
};

// Of a run that was not unpacked. `shelve` stores bytes, and returns their offset.
void pack_run(const Run& run, Packer& packer, const std::function<uint64_t(std::string_view)>& shelve);

// The first two must work for as long as the run lives, or throw Error.
struct RunSources {
  std::function<format::Batch(const ChunkPlace&)> read_batch;
  std::function<std::string(const Shelf&)> read_shelf;  // it must check the hash, which is content_hash's
  std::function<NamesByModule(const format::Batch& addresses)> read_names;
};

Run unpack_run(Unpacker& unpacker, const RunSources& sources);

}  // namespace wavelens::model
