#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/loader.hpp"

namespace wavelens::trace {

// Writable memory from which a 32-bit distance reaches all of the object. Null if there is none.
uint8_t* map_near(const runtime::LoadedObject& object, size_t size);

}  // namespace wavelens::trace
