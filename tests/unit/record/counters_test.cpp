#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "format/directory.hpp"
#include "format/event_spec.hpp"
#include "record/events/postfix.hpp"
#include "record/monitor/counter_log.hpp"
#include "record/monitor/host_readings.hpp"
#include "record/pause_log.hpp"
#include "record/retention.hpp"
#include "scratch_directory.hpp"

namespace wavelens::record {
namespace {

using Kind = Reading::Kind;
using Use = CounterLog::Use;

void put(const std::string& path, const std::string& text) {
  ASSERT_EQ(make_directories(std::string(directory_name(path))), 0);
  std::ofstream(path) << text;
}

std::map<std::string, double> read_host(const std::string& root) {
  std::map<std::string, double> values;
  for (const Reading& reading : HostReader(root).read()) values[reading.name] = reading.value;
  return values;
}

TEST(HostReader, ReadsWhatIsThereAndNothingElse) {
  const ScratchDirectory scratch;
  const std::string& root = scratch.path();
  put(root + "/proc/cpuinfo", "cpu MHz\t\t: 2000.0\nflags\t\t: fpu tsc\n");
  EXPECT_TRUE(read_host(root).empty());

  const std::string adapters = root + "/sys/class/infiniband";
  put(adapters + "/mlx5_0/ports/1/counters/port_rcv_data", "1000\n");
  put(adapters + "/mlx5_0/ports/1/counters/port_xmit_data", "5000000000\n");
  put(adapters + "/mlx5_0/ports/2/counters/port_rcv_data", "N/A (no PMA)\n");
  put(adapters + "/efa_0/ports/1/hw_counters/rx_bytes", "77\n");
  put(adapters + "/ionic_0/ports/1/hw_counters/tx_rdma_ucast_bytes", "88\n");
  put(root + "/sys/devices/system/cpu/cpufreq/policy0/scaling_cur_freq", "1000000\n");
  put(root + "/sys/devices/system/cpu/cpufreq/policy1/scaling_cur_freq", "3000000\n");
  put(root + "/sys/devices/system/cpu/cpufreq/policy2/scaling_cur_freq", "<unknown>\n");
  put(root + "/sys/block/sda/size", "");
  put(root + "/sys/block/loop0/size", "");
  put(root + "/proc/diskstats",
      "   7  0 loop0 0 0 0 0 0 0 0 0\n   8  0 sda 1 2 30 4 5 6 70 8\n   8  1 sda1 1 2 30 4 5 6 70 8\n");
  put(root + "/proc/net/dev", "Inter-| Receive\n  eth0:123456789 1 0 0 0 0 0 0 42 1\n");
  put(root + "/proc/stat", "cpu  1 2 4 1000 1000 8 16 1000 0 0\ncpu0 1 2 4\n");
  const std::map<std::string, double> expected = {{"host_rdma_received_bytes_total:mlx5_0/1", 4000},
                                                  {"host_rdma_sent_bytes_total:mlx5_0/1", 2e10},
                                                  {"host_rdma_received_bytes_total:efa_0/1", 77},
                                                  {"host_rdma_sent_bytes_total:ionic_0/1", 88},
                                                  {"host_cpu_frequency_hz", 2e9},
                                                  {"host_cpu_percent", 31 * proc_tick_ns()},
                                                  {"host_disk_read_bytes_total:sda", 30 * 512},
                                                  {"host_disk_write_bytes_total:sda", 70 * 512},
                                                  {"host_network_received_bytes_total:eth0", 123456789},
                                                  {"host_network_sent_bytes_total:eth0", 42}};
  EXPECT_EQ(read_host(root), expected);
}

TEST(HostReader, TakesAMeasuredFrequencyFromCpuinfo) {
  const ScratchDirectory scratch;
  put(scratch.path() + "/proc/cpuinfo",
      "cpu MHz\t\t: 2000.1\nflags\t\t: fpu aperfmperf\n\ncpu MHz\t\t: 3000.2\n");
  EXPECT_EQ(read_host(scratch.path()).at("host_cpu_frequency_hz"), 2.5e9);
}

// One reading each second, from second 1. The result is "second=value ...".
std::string logged(Kind kind, const std::vector<std::pair<double, Use>>& readings) {
  format::BatchBuilder builder;
  CounterLog log({kSecond / 2, 0});
  uint64_t second = 0;
  for (const auto& [value, use] : readings) {
    ++second;
    log.add({{"x", kind, value}}, {static_cast<int64_t>(second) * kSecond + kSecond / 2, second}, use, {},
            builder);
  }
  std::string text;
  for (const format::Counter& row : builder.batch().counters)
    text += fmt::format("{}={} ", row.ticks, row.value);
  return text;
}

TEST(CounterLog, StoresChangesAndLeavesOutPauses) {
  constexpr Use kStore = Use::kStore;
  EXPECT_EQ(logged(Kind::kTotal, {{5, kStore}, {5, kStore}, {5, kStore}, {7, kStore}}), "0=0 1=5 3=5 4=7 ");
  EXPECT_EQ(
      logged(Kind::kTotal, {{100, Use::kSkip}, {101, kStore}, {200, Use::kSkip}, {203, kStore}, {1, kStore}}),
      "1=0 2=1 3=1 4=4 ");
  EXPECT_EQ(logged(Kind::kLevel, {{9, kStore}, {9, kStore}, {9, Use::kStoreAll}}), "1=9 3=9 ");
  EXPECT_EQ(logged(Kind::kBusyTime, {{0.5e9, kStore}, {2.5e9, kStore}}), "1=50 2=200 ");
}

TEST(CounterLog, EndsASteadyLoadWhenTheLastReadingComesTooSoonToMeasure) {
  format::BatchBuilder builder;
  CounterLog log({});
  for (const int64_t ns : {kSecond, 2 * kSecond})
    log.add({{"x", Kind::kBusyTime, static_cast<double>(ns)}}, {ns, 1}, Use::kStore, {}, builder);
  log.add({{"x", Kind::kBusyTime, 2.004e9}}, {2 * kSecond + kMillisecond, 2}, Use::kStoreAll, {}, builder);
  EXPECT_EQ(builder.batch().counters.back().ticks, 2);
  EXPECT_EQ(builder.batch().counters.back().value, 100);
}

TEST(EventCount, IsScaledForEachStretchByItself) {
  ring::EventCount count;
  EXPECT_EQ(count.advance_to({100, 1000, 1000}), 100);
  EXPECT_EQ(count.advance_to({150, 2000, 1250}), 200);
  EXPECT_EQ(count.advance_to({150, 3000, 1250}), 0);  // it had no turn, which the next stretch makes up for
  EXPECT_EQ(count.advance_to({160, 4000, 1750}), 40);
  EXPECT_EQ(count.advance_to({160, 4000, 1750}), 0);
}

TEST(Postfix, GivesTheFactorsOfASumAndNothingElse) {
  using Factors = std::vector<int64_t>;
  EXPECT_EQ(factors_of_postfix("N0|N1|4|*|+|N2|8|*|+|", 3), (Factors{1, 4, 8}));
  EXPECT_EQ(factors_of_postfix("2|N0|N1|-|*|", 2), (Factors{2, -2}));
  for (const char* formula : {"N0|N1|/|", "N0|N1|*|", "N0|1|+|", "N2|", "N0|+|", "N0|N1|", "N0|#|*|", ""})
    EXPECT_EQ(factors_of_postfix(formula, 2), Factors()) << formula;
}

TEST(Retention, BoundsTheFilesOfALongRunAndOutlastsAPause) {
  const ScratchDirectory scratch;
  const std::string stream = scratch.path() + "/process.wlstream";
  Retention retention(40 * kSecond);
  const auto write_at = [&](int64_t second) {
    const std::string path = retention.part_for(stream, second * kSecond);
    EXPECT_EQ(format::stream_of(path), stream);
    put(path, "");
    retention.discard();
  };
  for (int64_t second = 0; second < 1005; ++second) write_at(second);
  EXPECT_EQ(list_directory(scratch.path()).size(), 5);
  EXPECT_EQ(retention.discarded_until_ns(), 959 * kSecond);
  write_at(100'000);
  EXPECT_EQ(retention.discarded_until_ns(), 959 * kSecond);
}

TEST(EndedPauses, AreBoundedAndStillCoverEveryPause) {
  EndedPauses pauses;
  for (uint64_t ticks = 0; ticks < 10'000; ++ticks) pauses.observe(ticks, ticks % 10 < 3 ? "on hold" : "");
  const std::vector<EndedPauses::Pause> ended = pauses.take();
  ASSERT_EQ(ended.size(), EndedPauses::kMostInBatch);
  EXPECT_EQ(std::pair(ended[1].start_ticks, ended[1].end_ticks), std::pair(10UL, 13UL));
  EXPECT_EQ(ended.back().end_ticks, 9993U);
  EXPECT_TRUE(pauses.take().empty());
}

}  // namespace
}  // namespace wavelens::record
