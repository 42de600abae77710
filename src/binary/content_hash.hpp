#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::binary {

// Both give the same value for the same bytes, in every release: module ids are made from it.
uint64_t content_hash(std::string_view bytes);
// Of the first `size` bytes of a file, which is read and not mapped.
uint64_t content_hash(int fd, uint64_t size);

}  // namespace wavelens::binary
