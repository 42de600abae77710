#pragma once

#include <array>
#include <map>
#include <string_view>

#include "format/gpu_records.hpp"
#include "record/process_batch.hpp"

namespace wavelens::record {

// A name that a process's GPU events have used.
struct GpuName {
  std::string text;
  CachedId id;
  bool is_communication = false;
  bool is_launch = false;  // as the name of a call
  enum class Verdict : uint8_t { kNotAsked, kAdmitted, kLeftOut } verdict = Verdict::kNotAsked;
  uint64_t launches = 0;

  format::StringId in(format::BatchBuilder& builder) {
    return id.get(builder, [&] { return builder.string(text); });
  }
};

// Puts what one process's devices did into its batch, and follows the memory that it has in use there.
class GpuWorkWriter {
 public:
  explicit GpuWorkWriter(ProcessBatch& out) : out_(out), builder_(out.builder) {}

  // Counts a launch of the kernel, and reports it as left out unless the filter admits it.
  bool admits_kernel(GpuName& name);
  // With no path, the work takes that of its call. Allocations and frees must come in order.
  // `values` are GpuValues whose names are known.
  void write(const ring::GpuWork& work, GpuName& name, std::string_view values, KeptPath path);
  void describe_device(ring::DeviceKey device, std::string_view model);
  void before_batch(bool is_last);

  uint32_t queue_track(const ring::GpuWork& work);
  uint32_t device_track(ring::DeviceKey device);

 private:
  struct Block {
    int64_t bytes;
    uint64_t link;
    ring::DeviceKey device;
    ring::MemoryKind kind;
  };
  using Address = std::pair<ring::GpuSource, uint64_t>;

  // It may be told of before its allocation is, or after its free.
  struct Migration {
    ring::GpuWork work;
    GpuName* name;
    bool has_waited;
  };

  void write_migrations(bool is_last);
  void write_span(const ring::GpuWork& work, uint32_t track, format::StringId name, KeptPath path = 0);
  void write_timed(const ring::GpuWork& work, GpuName& name, std::string_view values, KeptPath path);
  void allocate(const ring::GpuWork& work);
  void release(ring::GpuWork work);
  void write_memory_change(const ring::GpuWork& work, int64_t change);
  uint64_t allocator_of(const ring::GpuWork& work) const;
  void add_flag(std::string_view name);

  ProcessBatch& out_;
  format::BatchBuilder& builder_;
  std::map<std::tuple<ring::DeviceKey, ring::GpuSource, uint32_t>, CachedId> queue_tracks_;
  std::array<CachedId, static_cast<size_t>(ring::WorkKind::kCount)> categories_;
  std::array<CachedId, static_cast<size_t>(ring::GpuValueName::kCount)> value_names_;
  std::map<Address, Block> blocks_;
  std::map<Address, Block> managed_;  // the last at each address, even if it has been freed
  std::vector<Migration> migrations_;
  std::map<ring::DeviceKey, int64_t> bytes_in_use_;
  uint64_t left_out_ = 0;
};

}  // namespace wavelens::record
