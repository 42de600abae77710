// What differs between the two families of MPI libraries. tests/e2e/mpi/abi.cpp holds it to their headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace wavelens::mpi {

// Every parameter of MPI is an integer or a pointer, and so is passed as one of these. The upper half of an
// int's means nothing.
using Word = uint64_t;

constexpr int kSuccess = 0;
constexpr int kUndefined = -32766;
constexpr int kDistributedGraph = 3;
constexpr int kFunneled = 1;
constexpr size_t kMostStatusBytes = 24;

struct Status {
  int32_t source;
  int32_t tag;
  int64_t bytes;
  bool is_cancelled;
};

// OpenMPI's handles are addresses, which its library gives for these numbers of Fortran's.
struct Predefined {
  Word world;
  Word self;
  Word no_communicator;
  Word no_type;
  Word no_request;
  Word no_operator;  // MPI_NO_OP
};

struct Abi {
  bool is_mpich;
  size_t handle_bytes;  // but a file's is a pointer in both
  size_t status_bytes;
  Word ignored_status;
  Word in_place;
  int any_source;
  int root;  // MPI_ROOT
  int cartesian;
  int truncated;  // MPI_ERR_TRUNCATE
  Predefined predefined;

  Word handle(Word argument) const { return is_mpich ? static_cast<uint32_t>(argument) : argument; }

  Word handle_at(const void* handles, size_t index = 0) const {
    return is_mpich ? static_cast<const uint32_t*>(handles)[index] : static_cast<const Word*>(handles)[index];
  }

  Status status_at(const void* statuses, size_t index = 0) const {
    const auto* fields =
        reinterpret_cast<const int32_t*>(static_cast<const char*>(statuses) + index * status_bytes);
    if (is_mpich) {
      const auto high = static_cast<uint32_t>(fields[1]);
      return {fields[2], fields[3], int64_t{high >> 1} << 32 | static_cast<uint32_t>(fields[0]),
              (high & 1) != 0};
    }
    int64_t bytes = 0;
    std::memcpy(&bytes, fields + 4, sizeof bytes);
    return {fields[0], fields[1], bytes, fields[3] != 0};
  }
};

// Versions 2 to 5.
constexpr Abi kOpenMpi{.is_mpich = false,
                       .handle_bytes = 8,
                       .status_bytes = 24,
                       .ignored_status = 0,
                       .in_place = 1,
                       .any_source = -1,
                       .root = -4,
                       .cartesian = 1,
                       .truncated = 15,
                       .predefined = {0, 1, 2, 0, 0, 14}};

// MPICH from 3.1, Intel MPI from 5, Cray MPICH from 7 and MVAPICH from 2, which have agreed on it.
constexpr Abi kMpich{.is_mpich = true,
                     .handle_bytes = 4,
                     .status_bytes = 20,
                     .ignored_status = 1,
                     .in_place = ~Word{0},
                     .any_source = -2,
                     .root = -3,
                     .cartesian = 2,
                     .truncated = 14,
                     .predefined = {0x44000000, 0x44000001, 0x04000000, 0x0C000000, 0x2C000000, 0x5800000E}};

// A handle of MPICH's says what it is: where the object is kept, if anywhere, and its class.
constexpr bool is_mpich_object(Word handle, Word null_of_class) {
  return (handle & 0x3C000000) == null_of_class && handle >> 30 != 0;
}

// That of a basic datatype has its size in it. 0 for any other.
constexpr int64_t mpich_basic_size(Word type) {
  return type >> 24 == 0x4C ? static_cast<int64_t>(type >> 8 & 0xFF) : 0;
}

}  // namespace wavelens::mpi
