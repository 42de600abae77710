#pragma once

#include <cstddef>

namespace wavelens::mpi {

// What the program is to call in place of the function with this number.
void* wrapper_of(size_t number);

}  // namespace wavelens::mpi
