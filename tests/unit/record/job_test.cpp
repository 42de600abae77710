#include <gtest/gtest.h>

#include <algorithm>

#include "record/job/hits_file.hpp"
#include "record/job/process_places.hpp"

namespace wavelens::record {
namespace {

class Places : public testing::Test {
 protected:
  // Spaces stand for zero bytes.
  format::Process start(uint32_t pid, uint32_t parent, std::string variables, std::string command = "app") {
    for (std::string* text : {&variables, &command}) std::replace(text->begin(), text->end(), ' ', '\0');
    places_.add(pid, parent, variables, command);
    format::Process process{.pid = pid};
    places_.label(process);
    return process;
  }

  RecordOptions options_;
  ProcessPlaces places_{options_};
};

TEST_F(Places, TwoLaunchesAreTwoJobs) {
  EXPECT_EQ(start(10, 1, "", "hydra_pmi_proxy --control-port a:1").rank, -1);
  start(20, 1, "", "hydra_pmi_proxy --control-port a:2");
  const format::Process first = start(11, 10, "PMI_RANK=0 PMI_SIZE=2");
  EXPECT_EQ(first.rank_count, 2U);
  EXPECT_NE(first.job, 0U);
  EXPECT_EQ(start(12, 10, "PMI_RANK=1 PMI_SIZE=2").job, first.job);
  EXPECT_NE(start(21, 20, "PMI_RANK=0 PMI_SIZE=2").job, first.job);
}

TEST_F(Places, AWrapperThatRestatesItsRankStartsNoJob) {
  const std::string step = "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_STEP_ID=0";
  const format::Process wrapper = start(10, 1, step);
  EXPECT_EQ(start(11, 10, step + " RANK=1 LOCAL_RANK=1 WORLD_SIZE=2").job, wrapper.job);
  EXPECT_EQ(start(12, 11, "").rank, 1);
}

TEST_F(Places, ALaunchersHelpersHaveNoRank) {
  const std::string step = "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_STEP_ID=0";
  EXPECT_EQ(start(10, 1, step, "python torchrun a.py").rank, -1);
  EXPECT_EQ(start(11, 10, step).rank, -1);
  EXPECT_EQ(start(12, 10, step + " RANK=5 LOCAL_RANK=1 WORLD_SIZE=8").rank, 5);
}

TEST(HitsFile, AddsUpAndSurvivesEveryCut) {
  Hits hits;
  hits["ab"].module = {"ab", format::ModuleKind::kPython, "/a.py"};
  hits["ab"].addresses[UINT64_MAX] = 300;
  hits["ab"].calls[7] = 1;
  const std::string bytes = hits_as_bytes(hits);
  add_hits_from_bytes(hits, bytes);
  EXPECT_EQ(hits["ab"].addresses[UINT64_MAX], 600U);
  EXPECT_EQ(hits["ab"].calls[7], 2U);
  for (size_t size = 0; size < bytes.size(); ++size) {
    Hits cut;
    add_hits_from_bytes(cut, bytes.substr(0, size));
    EXPECT_TRUE(cut.empty() || (cut.at("ab").module.path == "/a.py" && cut.at("ab").calls.empty())) << size;
  }
}

}  // namespace
}  // namespace wavelens::record
