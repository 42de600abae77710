#include "probes/rocm/call_shapes.hpp"

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "probes/rocm/releases.hpp"

namespace wavelens::rocm {
namespace {

using gpu::Direction;

// A build with the real headers checks each offset.
template <size_t kOurs, size_t kTheirs>
constexpr int agreed() {
  static_assert(kOurs == kTheirs);
  return kOurs;
}

#ifdef WAVELENS_HAS_ROCM
#define HIP(argument, offset) agreed<offset, offsetof(rocprofiler_hip_api_args_t, argument)>()
#define HSA(argument, offset) agreed<offset, offsetof(rocprofiler_hsa_api_args_t, argument)>()
#else
#define HIP(argument, offset) offset
#define HSA(argument, offset) offset
#endif
#if defined(WAVELENS_HAS_ROCM) && ROCPROFILER_VERSION >= 500
#define RCCL(argument, offset) agreed<offset, offsetof(rocprofiler_rccl_api_args_t, argument)>()
#else
#define RCCL(argument, offset) offset
#endif

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name members
#define COPY(call) {.name = #call, .target = HIP(call.dst, 0), .source = HIP(call.src, 8), \
                    .count = HIP(call.sizeBytes, 16), .copy_kind = HIP(call.kind, 24)}
#define COPY_2D(call) {.name = #call, .target = HIP(call.dst, 0), .source = HIP(call.src, 16), \
                       .count = HIP(call.width, 32), .rows = HIP(call.height, 40), .copy_kind = HIP(call.kind, 48)}
#define COPY_ONE_WAY(call, way) {.name = #call, .target = HIP(call.dst, 0), .source = HIP(call.src, 8), \
                                 .count = HIP(call.sizeBytes, 16), .direction = Direction::way}
#define COPY_TO_PEER(call) {.name = #call, .count = HIP(call.sizeBytes, 32), .direction = Direction::kToPeer}
#define COPY_TO_SYMBOL(call) {.name = #call, .source = HIP(call.src, 8), .count = HIP(call.sizeBytes, 16), \
                              .copy_kind = HIP(call.kind, 32)}
#define COPY_FROM_SYMBOL(call) {.name = #call, .target = HIP(call.dst, 0), .count = HIP(call.sizeBytes, 16), \
                                .copy_kind = HIP(call.kind, 32)}
#define MEMSET(call, argument, bytes) {.name = #call, .count = HIP(call.argument, 16), .unit = (bytes)}
#define MEMSET_2D(call) {.name = #call, .count = HIP(call.width, 24), .rows = HIP(call.height, 32)}
#define BLOCK(call, address, size) {.name = #call, .target = HIP(call.address, 0), .count = HIP(call.size, 8)}
#define RELEASE(call, address) {.name = #call, .target = HIP(call.address, 0)}
#define POOL_BLOCK(call, offset) {.name = #call, .target = HSA(call.ptr, offset), .count = HSA(call.size, 8)}
#define POOL_RELEASE(call) {.name = #call, .target = HSA(call.ptr, 0)}
#define TRANSFER(call, argument, offset, handle) {.name = #call, .count = RCCL(call.argument, offset), \
    .data_type = RCCL(call.datatype, (offset) + 8), .communicator = RCCL(call.comm, handle)}
#define COLLECTIVE(call, argument) TRANSFER(call, argument, 16, 32)
#define NEW_COMMUNICATOR(call, place) {.name = #call, .target = RCCL(call.place, 0), \
    .ranks = RCCL(call.nranks, 8), .unique_id = RCCL(call.commId, 12)}
#define END_OF_COMMUNICATOR(call) {.name = #call, .communicator = RCCL(call.comm, 0)}
// NOLINTEND(bugprone-macro-parentheses)

constexpr Shape kShapes[] = {
    COPY(hipMemcpy), COPY(hipMemcpyAsync), COPY(hipMemcpyWithStream), COPY(hipMemcpy_spt), COPY(hipMemcpyAsync_spt),
    COPY_2D(hipMemcpy2D), COPY_2D(hipMemcpy2DAsync), COPY_2D(hipMemcpy2D_spt), COPY_2D(hipMemcpy2DAsync_spt),
    COPY_ONE_WAY(hipMemcpyHtoD, kToDevice), COPY_ONE_WAY(hipMemcpyHtoDAsync, kToDevice),
    COPY_ONE_WAY(hipMemcpyDtoH, kToHost), COPY_ONE_WAY(hipMemcpyDtoHAsync, kToHost),
    COPY_ONE_WAY(hipMemcpyDtoD, kInDevice), COPY_ONE_WAY(hipMemcpyDtoDAsync, kInDevice),
    COPY_TO_PEER(hipMemcpyPeer), COPY_TO_PEER(hipMemcpyPeerAsync),
    COPY_TO_SYMBOL(hipMemcpyToSymbol), COPY_TO_SYMBOL(hipMemcpyToSymbolAsync),
    COPY_FROM_SYMBOL(hipMemcpyFromSymbol), COPY_FROM_SYMBOL(hipMemcpyFromSymbolAsync),
    MEMSET(hipMemset, sizeBytes, 1), MEMSET(hipMemsetAsync, sizeBytes, 1),
    MEMSET(hipMemset_spt, sizeBytes, 1), MEMSET(hipMemsetAsync_spt, sizeBytes, 1),
    MEMSET(hipMemsetD8, count, 1), MEMSET(hipMemsetD8Async, count, 1),
    MEMSET(hipMemsetD16, count, 2), MEMSET(hipMemsetD16Async, count, 2),
    MEMSET(hipMemsetD32, count, 4), MEMSET(hipMemsetD32Async, count, 4),
    MEMSET_2D(hipMemset2D), MEMSET_2D(hipMemset2DAsync),
    BLOCK(hipMalloc, ptr, size), BLOCK(hipMallocAsync, dev_ptr, size), BLOCK(hipMallocManaged, dev_ptr, size),
    BLOCK(hipExtMallocWithFlags, ptr, sizeBytes), BLOCK(hipHostMalloc, ptr, size), BLOCK(hipHostAlloc, ptr, size),
    BLOCK(hipMallocHost, ptr, size), BLOCK(hipMemAllocHost, ptr, size), BLOCK(hipHostRegister, hostPtr, sizeBytes),
    RELEASE(hipFree, ptr), RELEASE(hipHostFree, ptr), RELEASE(hipFreeHost, ptr), RELEASE(hipHostUnregister, hostPtr),
    POOL_BLOCK(hsa_amd_memory_pool_allocate, 24), POOL_BLOCK(hsa_memory_allocate, 16),
    POOL_RELEASE(hsa_amd_memory_pool_free), POOL_RELEASE(hsa_memory_free),
    COLLECTIVE(ncclAllGather, sendcount), COLLECTIVE(ncclAllReduce, count), COLLECTIVE(ncclAllToAll, count),
    COLLECTIVE(ncclBroadcast, count), COLLECTIVE(ncclGather, sendcount), TRANSFER(ncclReduce, count, 16, 40),
    COLLECTIVE(ncclReduceScatter, recvcount), COLLECTIVE(ncclScatter, recvcount),
    TRANSFER(ncclSend, count, 8, 24), TRANSFER(ncclRecv, count, 8, 24),
    NEW_COMMUNICATOR(ncclCommInitRank, newcomm), NEW_COMMUNICATOR(ncclCommInitRankConfig, comm),
    END_OF_COMMUNICATOR(ncclCommDestroy), END_OF_COMMUNICATOR(ncclCommAbort),
    {.name = "ncclCommSplit", .target = RCCL(ncclCommSplit.newcomm, 16),
     .communicator = RCCL(ncclCommSplit.comm, 0), .colour = RCCL(ncclCommSplit.color, 8)},
};
// clang-format on

constexpr Shape kNoShape;

// By hipMemcpyKind, and by ncclDataType_t.
constexpr Direction kDirections[] = {Direction::kInHost, Direction::kToDevice, Direction::kToHost,
                                     Direction::kInDevice};
constexpr int kTypeBytes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};

#ifdef WAVELENS_HAS_ROCM
static_assert(kDirections[hipMemcpyHostToHost] == Direction::kInHost &&
              kDirections[hipMemcpyHostToDevice] == Direction::kToDevice &&
              kDirections[hipMemcpyDeviceToHost] == Direction::kToHost &&
              kDirections[hipMemcpyDeviceToDevice] == Direction::kInDevice);
#if ROCPROFILER_VERSION >= 500
static_assert(ncclInt8 == 0 && ncclUint8 == 1 && ncclInt32 == 2 && ncclUint32 == 3 && ncclInt64 == 4 &&
              ncclUint64 == 5 && ncclFloat16 == 6 && ncclFloat32 == 7 && ncclFloat64 == 8 &&
              ncclBfloat16 == 9);
#endif
#endif

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [name](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

Role role_in_hip(std::string_view name) {
  if (has_any(name, {"Node", "Get", "Set"})) return Role::kDetail;
  if (has_any(name, {"GraphLaunch"})) return Role::kGraphLaunch;
  if (has_any(name, {"LaunchHostFunc"})) return Role::kManagement;
  if (has_any(name, {"Launch", "Prefetch"})) return Role::kLaunch;
  if (has_any(name, {"Memcpy"})) return Role::kCopy;
  if (has_any(name, {"Memset"})) return Role::kMemset;
  if (has_any(name, {"Synchronize"})) return Role::kWait;
  if (has_any(name, {"MallocManaged"})) return Role::kManagedAllocation;
  if (has_any(name, {"HostMalloc", "HostAlloc", "llocHost"})) return Role::kPinnedAllocation;
  if (has_any(name, {"HostRegister"})) return Role::kPinning;
  if (has_any(name, {"Free", "HostUnregister"})) return Role::kRelease;
  return has_any(name, {"Malloc", "MemAlloc", "MemCreate", "MemRelease", "MemMap", "MemUnmap", "ArrayCreate",
                        "Array3DCreate", "ArrayDestroy", "StreamWait", "BeginCapture", "EndCapture",
                        "GraphInstantiate", "GraphExecUpdate"})
             ? Role::kManagement
             : Role::kDetail;
}

Role role_in_hsa(std::string_view name) {
  if (has_any(name, {"async_copy"}) || name == "hsa_memory_copy") return Role::kCopy;
  if (has_any(name, {"memory_fill"})) return Role::kMemset;
  if (name == "hsa_amd_memory_pool_allocate" || name == "hsa_memory_allocate") return Role::kPoolAllocation;
  if (name == "hsa_amd_memory_pool_free" || name == "hsa_memory_free") return Role::kPoolRelease;
  if (has_any(name, {"_wait_"})) return Role::kWait;
  return has_any(name, {"memory_lock", "memory_unlock", "vmem_handle_"}) ? Role::kManagement : Role::kDetail;
}

Role role_in_rccl(std::string_view name) {
  if (has_any(name, {"CommInitRank", "CommSplit", "CommDestroy", "CommAbort", "GroupStart"}))
    return Role::kCommunicator;
  if (has_any(name, {"Comm", "RedOp", "Get"})) return Role::kDetail;
  if (has_any(name, {"Gather", "Reduce", "AllToAll", "AlltoAll", "Broadcast", "Scatter", "Send", "Recv"}))
    return Role::kCollective;
  return has_any(name, {"GroupEnd", "ncclMem"}) ? Role::kManagement : Role::kDetail;
}

}  // namespace

Role role_of(std::string_view name) {
  if (name.starts_with("hip")) return role_in_hip(name);
  if (name.starts_with("hsa")) return role_in_hsa(name);
  return name.starts_with("nccl") ? role_in_rccl(name) : Role::kDetail;
}

const Shape& shape_of(std::string_view name) {
  const auto has_name = [name](const Shape& shape) { return shape.name == name; };
  const Shape* found = std::find_if(std::begin(kShapes), std::end(kShapes), has_name);
  return found == std::end(kShapes) ? kNoShape : *found;
}

template <class Word>
Word Arguments::word(int offset, Word otherwise) const {
  if (offset != Shape::kNone)
    std::memcpy(&otherwise, static_cast<const char*>(payload_) + kArgumentsOffset + offset, sizeof otherwise);
  return otherwise;
}

uint64_t Arguments::target() const {
  return word<uint64_t>(shape_.target, 0);
}

uint64_t Arguments::source() const {
  return word<uint64_t>(shape_.source, 0);
}

uint64_t Arguments::communicator() const {
  return word<uint64_t>(shape_.communicator, 0);
}

int32_t Arguments::ranks() const {
  return word<int32_t>(shape_.ranks, 0);
}

int32_t Arguments::colour() const {
  return word<int32_t>(shape_.colour, 0);
}

std::string_view Arguments::unique_id() const {
  constexpr size_t kUniqueIdBytes = 128;
  if (shape_.unique_id == Shape::kNone) return {};
  return {static_cast<const char*>(payload_) + kArgumentsOffset + shape_.unique_id, kUniqueIdBytes};
}

int64_t Arguments::bytes() const {
  const auto type = word<uint32_t>(shape_.data_type, 0);
  int64_t bytes = 0;
  const bool is_known =
      shape_.count != Shape::kNone && type < std::size(kTypeBytes) &&
      !__builtin_mul_overflow(word<uint64_t>(shape_.count, 0), word<uint64_t>(shape_.rows, 1), &bytes) &&
      !__builtin_mul_overflow(bytes, shape_.unit * kTypeBytes[type], &bytes);
  return is_known ? bytes : -1;
}

Direction Arguments::direction() const {
  const auto kind = word<uint32_t>(shape_.copy_kind, UINT32_MAX);
  return kind < std::size(kDirections) ? kDirections[kind] : shape_.direction;
}

}  // namespace wavelens::rocm
