// Wrappers for the entry points of libgomp, which has no OMPT. Each copy of the library has its own set.
#pragma once

#include <cstddef>
#include <string_view>

namespace wavelens::openmp {

constexpr size_t kMostCopies = 8;

bool is_wrapped(std::string_view name);
// Starts a set afresh. `team_size` is that copy's omp_get_num_threads.
void begin_copy(size_t copy, int (*team_size)());
// Null if that name already stands for another of the copy's functions, which is of another version.
void* wrap(size_t copy, std::string_view name, void* function);

}  // namespace wavelens::openmp
