#include <gtest/gtest.h>

#include <fstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "format/gpu_names.hpp"
#include "probes/cuda/call_roles.hpp"
#include "probes/gpu/occupancy.hpp"
#include "record/gpu/causes.hpp"
#include "record/gpu/devices.hpp"
#include "record/gpu/kernel_filter.hpp"
#include "record/gpu/work_writer.hpp"
#include "scratch_directory.hpp"

namespace wavelens::record {
namespace {

TEST(KernelFilter, ExclusionWinsAndLaunchesAreRanges) {
  KernelFilter filter;
  filter.include("^gemm", "--kernels");
  filter.include("<float, [0-9]{1,2}>", "--kernels");
  filter.exclude("small", "--exclude-kernels");
  filter.choose_launches("2, 5-6,9-", "--launches");
  EXPECT_TRUE(filter.admits_name("gemm_large") && filter.admits_name("add<float, 16>(int)"));
  EXPECT_FALSE(filter.admits_name("gemm_small") || filter.admits_name("my_gemm"));
  std::string admitted;
  for (uint64_t number = 1; number <= 10; ++number) admitted += filter.admits_launch(number) ? 'x' : '.';
  EXPECT_EQ(admitted, ".x..xx..xx");
  for (const char* list : {"", "0", "3-2", "1,,2", "-4", "a", "1.5", "1-2-3"})
    EXPECT_THROW(KernelFilter().choose_launches(list, "--launches"), UsageError) << list;
  EXPECT_THROW(filter.include("add(", "--kernels"), UsageError);
}

TEST(GpuDevices, NumbersFollowTheMachineAndNotTheOrderOfUse) {
  const ScratchDirectory scratch;
  const auto install = [&](const std::string& address, const char* vendor, const char* kind) {
    const std::string directory = scratch.path() + "/" + address;
    ASSERT_EQ(make_directories(directory), 0);
    std::ofstream(directory + "/vendor") << vendor;
    std::ofstream(directory + "/class") << kind;
  };
  install("0000:00:02.0", "0x8086\n", "0x030000\n");  // in the processor
  install("0000:03:00.0", "0x1a03\n", "0x030000\n");  // a server's console
  install("0000:1b:00.0", "0x10de\n", "0x030200\n");
  install("0000:1b:00.1", "0x10de\n", "0x040300\n");  // its sound
  install("0001:0a:00.0", "0x1002\n", "0x120000\n");
  GpuDevices devices(scratch.path());
  EXPECT_EQ(devices.number_of(ring::other_device(77)), 3);
  EXPECT_EQ(devices.number_of(ring::pci_device(1, 0x0A, 0)), 1);
  EXPECT_EQ(devices.number_of(ring::pci_device(0, 0, 2)), 2);
  devices.describe(ring::pci_device(0, 0x1B, 0), "H100");
  EXPECT_EQ(devices.name_of(ring::pci_device(0, 0x1B, 0)), "GPU 0 (H100)");
}

TEST(GpuCauses, AReplayOfABackwardPassHasAllItsPaths) {
  format::BatchBuilder builder;
  Paths paths(builder);
  const auto keep = [&](std::initializer_list<std::string_view> names) {
    KeptPath path = 0;
    for (const std::string_view name : names) path = paths.keep(path, paths.label(name));
    return path;
  };
  GpuCauses causes(paths);
  causes.add_handoff(1, keep({"main", "capture", "backward"}));
  causes.add_graph_node({10, 0, 1}, keep({"clone", "start_thread", "gradient"}));
  causes.add_graph_node({20, 10, 0}, 0);
  causes.add_graph_launch(5, keep({"main", "replay"}));
  EXPECT_EQ(causes.path_of_replay(5, 20), keep({"main", "replay", format::label::kCapturedBy, "capture",
                                                "backward", format::label::kOnWorker, "gradient"}));
  EXPECT_EQ(causes.path_of_replay(5, 21), 0U);
}

TEST(GpuWorkWriter, AMigrationFindsItsAllocationWhicheverComesFirst) {
  const RecordOptions options;
  const RunClock clock(TickSource::kMonotonic);
  RunContext run{options, clock};
  ProcessBatch out(run);
  GpuWorkWriter writer(out);
  GpuName name{"host to device"};
  const auto write = [&](ring::WorkKind kind, uint64_t address, uint64_t link = 0) {
    writer.write(
        {.bytes = 100, .link = link, .address = address, .kind = kind, .memory = ring::MemoryKind::kManaged},
        name, {}, 0);
  };
  write(ring::WorkKind::kMigration, 1010);
  writer.before_batch(false);
  write(ring::WorkKind::kAllocate, 1000, 7);
  write(ring::WorkKind::kFree, 1000, 8);
  write(ring::WorkKind::kMigration, 1099);
  write(ring::WorkKind::kMigration, 1100);
  writer.before_batch(true);
  std::vector<uint64_t> causes;
  for (const format::Span& span : out.builder.batch().spans) causes.push_back(span.link_in);
  EXPECT_EQ(causes, (std::vector<uint64_t>{7, 8, 7, 7, 0}));
}

TEST(RecentMap, KeepsWhatIsStillUsed) {
  RecentMap<int> map(4);
  map.set(1000, 1);
  for (uint64_t key = 0; key < 100; ++key) {
    map.set(key, 2);
    ASSERT_EQ(map.get(1000), 1);
  }
  EXPECT_EQ(map.get(0), 0);
}

TEST(Occupancy, IsSetByTheScarcestResource) {
  constexpr gpu::UnitLimits kHopper{32, 64, 32, 4, 512, 8, 0, 1, 233'472, 128, 1024};
  const auto of = [&](int64_t threads, int64_t registers, int64_t shared_bytes) {
    return occupancy_percent(
        gpu::Launch{.block = {threads, 1, 1}, .registers = registers, .shared_bytes = shared_bytes}, kHopper);
  };
  EXPECT_EQ(of(256, 32, 0), 100);
  EXPECT_EQ(of(32, 32, 0), 50);
  EXPECT_EQ(of(256, 33, 0), 75);
  EXPECT_EQ(of(256, 32, 100'000), 25);
  EXPECT_EQ(of(-1, 32, 0), -1);
}

TEST(CudaCalls, HaveTheirRolesByName) {
  using cuda::Role;
  const std::pair<const char*, Role> calls[] = {
      {"cuLaunchKernelEx_ptsz", Role::kKernelLaunch}, {"cudaGraphLaunch_v10000", Role::kGraphLaunch},
      {"cudaLaunchHostFunc", Role::kManagement},      {"cuMemsetD8Async", Role::kTransfer},
      {"cuGraphAddMemcpyNode", Role::kDetail},        {"cuMemGetAllocationGranularity", Role::kDetail},
      {"cuCtxSynchronize_v2", Role::kWait},           {"cudaMallocManaged", Role::kManagedAllocation}};
  for (const auto& [name, role] : calls) EXPECT_EQ(cuda::role_of(name), role) << name;
}

}  // namespace
}  // namespace wavelens::record
