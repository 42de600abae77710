#include "base/launcher.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/launcher_variables.hpp"
#include "base/rank_list.hpp"

namespace wavelens {
namespace {

using Environment = std::map<std::string, std::string>;

// Also checks that the runtime passes on every variable that is read.
std::optional<JobPlace> place_in(Environment environment, const std::string& hydra_address = "") {
  const auto variable = [&](const char* name) {
    EXPECT_EQ(std::count(std::begin(kLauncherVariables), std::end(kLauncherVariables), name), 1) << name;
    return environment[name];
  };
  return job_place_under(variable, [&] { return hydra_address; });
}

Environment with(Environment more, const Environment& rest) {
  more.insert(rest.begin(), rest.end());
  return more;
}

std::string command(std::string words) {
  std::replace(words.begin(), words.end(), ' ', '\0');
  return words + '\0';
}

const Environment kStep = {
    {"SLURM_PROCID", "3"}, {"SLURM_STEP_NUM_TASKS", "8"}, {"SLURM_JOB_ID", "77"}, {"SLURM_STEP_ID", "0"}};
const Environment kTorch = {
    {"RANK", "1"}, {"LOCAL_RANK", "1"}, {"WORLD_SIZE", "2"}, {"LOCAL_WORLD_SIZE", "2"}};

TEST(Launcher, TheInnermostWins) {
  const Environment mpi = with({{"OMPI_COMM_WORLD_RANK", "5"}, {"OMPI_COMM_WORLD_SIZE", "6"}}, kStep);
  EXPECT_EQ(place_in(kStep)->rank, 3);
  EXPECT_EQ(place_in(kStep)->rank_count, 8U);
  EXPECT_EQ(place_in(mpi)->rank, 5);
  EXPECT_EQ(place_in(with(kTorch, mpi))->rank_count, 2U);
}

TEST(Launcher, ShellsAndStrayVariablesAreNoRanks) {
  EXPECT_FALSE(place_in({}));
  EXPECT_FALSE(place_in({{"RANK", "1"}, {"WORLD_SIZE", "2"}}));
  EXPECT_FALSE(place_in(with({{"SLURM_STEP_ID", ""}}, kStep)));
  EXPECT_FALSE(place_in(with({{"SLURM_STEP_ID", "4294967290"}}, kStep)));
  EXPECT_FALSE(place_in(with({{"SLURM_PTY_PORT", "1"}}, kStep)));
  const Environment shell = with({{"SLURM_PTY_PORT", "1"}, {"PMI_RANK", "0"}}, kStep);
  EXPECT_FALSE(place_in(shell));
  EXPECT_TRUE(place_in(shell, "a:1"));
  for (const char* rank : {"-1", "1x", "99999999999"}) EXPECT_FALSE(place_in({{"PMI_RANK", rank}})) << rank;
  EXPECT_EQ(place_in({{"PMI_RANK", "4"}, {"PMI_SIZE", "2"}})->rank_count, 0U);
}

TEST(Launcher, StepsAndRequeuedJobsAreNewLaunches) {
  const std::string launch = place_in(kStep)->launch;
  EXPECT_EQ(place_in(with({{"SLURM_PROCID", "4"}}, kStep))->launch, launch);
  EXPECT_NE(place_in(with({{"SLURM_STEP_ID", "1"}}, kStep))->launch, launch);
  EXPECT_NE(place_in(with({{"SLURM_RESTART_COUNT", "1"}}, kStep))->launch, launch);
}

TEST(Launcher, TorchrunsDirectoryCountsOnlyOnOneMachine) {
  const auto launch = [](const char* file, const char* world) {
    return place_in(with({{"TORCHELASTIC_ERROR_FILE", file}, {"WORLD_SIZE", world}}, kTorch))->launch;
  };
  EXPECT_EQ(launch("/a/attempt_0/0/error.json", "2"), launch("/a/attempt_0/1/error.json", "2"));
  EXPECT_NE(launch("/a/attempt_0/0/error.json", "2"), launch("/b/attempt_0/0/error.json", "2"));
  EXPECT_EQ(launch("/a/attempt_0/0/error.json", "4"), launch("/b/attempt_0/0/error.json", "4"));
}

TEST(Launcher, HydrasAddressTellsItsLaunchesApart) {
  EXPECT_EQ(hydra_address_in(command("/bin/hydra_pmi_proxy --control-port a:1 --rmk user")), "a:1");
  EXPECT_EQ(hydra_address_in(command("/bin/hydra_pmi_proxy --control-port")), "");
  EXPECT_EQ(hydra_address_in(command("server --control-port 80")), "");
  EXPECT_NE(place_in({{"PMI_RANK", "0"}}, "a:1")->launch, place_in({{"PMI_RANK", "0"}}, "a:2")->launch);
}

TEST(Launcher, IsKnownByItsCommand) {
  for (const char* words : {"/usr/bin/mpirun.mpich -n 2 a", "python3.12 /env/bin/torchrun a.py", "srun a",
                            "python -u -m torch.distributed.run a.py"})
    EXPECT_TRUE(is_launcher(command(words))) << words;
  for (const char* words : {"", "python", "python a.py torchrun", "echo mpirun"})
    EXPECT_FALSE(is_launcher(command(words))) << words;
}

TEST(RankList, IsSortedAndJoined) {
  const RankList list = *parse_rank_list("9-2147483647, 4-6,0,5-7");
  EXPECT_EQ(rank_list_text(list), "0,4-7,9-2147483647");
  EXPECT_EQ(count_ranks_below(list, 6), 3U);
  EXPECT_TRUE(has_rank(list, 7));
  EXPECT_FALSE(has_rank(list, 8));
  for (const char* text : {"", "1,", "3-1", "1-2-3", "-1", "a", "2147483648"})
    EXPECT_FALSE(parse_rank_list(text)) << text;
}

}  // namespace
}  // namespace wavelens
