#include "analysis/sql/query.hpp"
#include "made_job.hpp"
#include "sheet_test.hpp"

namespace wavelens::analysis {
namespace {

class Job : public SheetTest {
 protected:
  model::Run make_run() override { return job_.open(); }

  std::string sql(const std::string& text) {
    sql::Query query(run(), text);
    std::string answer;
    while (query.next()) {
      for (const Value& value : query.row()) answer += render::to_json(value) + " ";
    }
    return answer;
  }

  // Rank 2 computes for 900 ns longer than the others, and each then passes a message on.
  void plant_slow_rank_in_a_chain() {
    job_.sample(2, "main;slow", 500, 900);
    for (const int rank : {2, 3, 0}) {
      const int64_t sent = rank == 2 ? 1000 : rank == 3 ? 1010 : 1020;
      job_.send(rank, (rank + 1) % 4, sent, sent + 1, "main;pass", 1000 * (rank + 1));
      job_.receive((rank + 1) % 4, rank, 100, sent + 5, "main;take");
    }
  }

  JobMaker job_{4};
};

TEST_F(Job, TheSlowRankIsNamedAndNotThoseThatPassItsDelayOn) {
  plant_slow_rank_in_a_chain();
  EXPECT_EQ(field({"ranks"}, "slowest_rank"), "2");
  EXPECT_EQ(field({"ranks"}, "late_sender_time"), "2730");
  EXPECT_TRUE(rows({"ranks"}).starts_with("2,900,32.97,0,node,0")) << rows({"ranks"});
  EXPECT_MENTIONS(rows({"ranks"}, "activities"), "900,32.97,2,100");
  EXPECT_MENTIONS(rows({"ranks"}, "activities"), "main;slow");
  EXPECT_MENTIONS(rows({"ranks"}, "causes"), R"(3,late sender,"main;pass",MPI_Recv,"main;take")");
}

TEST_F(Job, NoRankIsNamedWhereTheyTakeTurnsAtBeingLate) {
  for (int64_t round = 0; round < 8; ++round) {
    for (int rank = 0; rank < 4; ++rank)
      job_.collective(rank, round * 1000 + (rank == round % 4 ? 800 : 0), round * 1000 + 900);
  }
  EXPECT_EQ(field({"ranks"}, "collective_wait_time"), "19200");
  EXPECT_EQ(field({"ranks"}, "slowest_rank"), "null");
  EXPECT_EQ(rows({"ranks"}, "absences"), "");
}

TEST_F(Job, WaitsAreMetricsOnTheWaiterAndOnTheCause) {
  plant_slow_rank_in_a_chain();
  EXPECT_EQ(field({.view = "ranks", .filter = {.names = {"MPI_Recv"}}}, "late_sender_time"), "2730");
  const Filter rank_2{.ranks = {{2, 2}}};
  EXPECT_EQ(field({views::kFlat, "peer_blame_time", rank_2}, "total"), "900");
  EXPECT_EQ(field({views::kFlat, "peer_wait_time", rank_2}, "total"), "0");
  EXPECT_MENTIONS(rows({views::kFlat, "peer_wait_time"}), "take");
  EXPECT_MENTIONS(rows({views::kFlat, "peer_blame_time"}), "pass");
}

TEST_F(Job, ARankThatNeverEntersIsNamedWithWhereItWas) {
  for (int rank = 0; rank < 4; ++rank) {
    if (rank != 3) job_.collective(rank, 100, 110);
    if (rank == 0 || rank == 2) job_.collective(rank, 200, 900, "main;reduce");
  }
  job_.sample(1, "main;earlier", 150, 10);
  job_.sample(1, "main;stuck", 800, 10);
  job_.sample(1, "main;exit", 890, 2);
  job_.sample(3, "main;loading", 800, 10);
  EXPECT_EQ(field({"ranks"}, "absent_ranks"), "\"1,3\"");
  EXPECT_MENTIONS(rows({"ranks"}, "absences"), R"(1,MPI_Collective,1,0,2,4,"main;reduce","main;stuck")");
  EXPECT_MENTIONS(rows({"ranks"}, "absences"), R"(3,MPI_Collective,0,0,3,4,main,"main;loading")");
}

TEST_F(Job, ARankThatWasCutShortIsNotCalledAbsent) {
  for (int rank = 0; rank < 3; ++rank) job_.collective(rank, 100, 110);
  job_.ranks[3].is_closed = false;
  EXPECT_EQ(rows({"ranks"}, "absences"), "");
}

TEST_F(Job, ALongCallIsOpenUntilItsOwnSpanComes) {
  plant_slow_rank_in_a_chain();
  for (const int rank : {0, 1})
    job_.span(rank, "message", "MPI_Recv", 2000, 9000, "main",
              {{"comm", 0}, {"peer", 3}, {"tag", 7}, {"unfinished", 1}});
  job_.span(0, "mpi", "MPI_Recv", 2000, 9500, "main", {});
  EXPECT_EQ(rows({"ranks"}, "open_calls"), "1,MPI_Recv,7000,3,7,0,main,\n");
  EXPECT_EQ(field({"ranks"}, "slowest_rank"), "null");
}

TEST_F(Job, NoRankIsCalledSlowestWhereSomeWereNotRecorded) {
  plant_slow_rank_in_a_chain();
  job_.ranks[1].process.pid = 0;
  EXPECT_EQ(field({"ranks"}, "slowest_rank"), "null");
  EXPECT_MENTIONS(text({"ranks"}), "Waiting for a rank that was not");
}

TEST_F(Job, TheMatrixHasMessagesAndOneSidedCallsInTheDirectionOfTheirBytes) {
  plant_slow_rank_in_a_chain();
  job_.span(0, "mpi", "MPI_Get", 2000, 2010, "main", {{"peer", 2}, {"one_sided", -1}}, 2000);
  EXPECT_TRUE(rows({"messages"}).starts_with("3,0,4000,40")) << rows({"messages"});
  EXPECT_MENTIONS(rows({"messages"}), "2,0,2000,20");
  EXPECT_MENTIONS(rows({"messages"}, "sizes"), "2048,4095,7000,70");
  EXPECT_MENTIONS(rows({"messages"}, "sizes"), "512,1023,1000,10");
}

TEST_F(Job, TheSpreadCountsARankThatLacksANodeAsZero) {
  for (int rank = 0; rank < 4; ++rank) job_.sample(rank, "main;all", 10, 100);
  job_.sample(1, "main;some", 20, 200);
  job_.sample(3, "main;some;deep", 20, 600);
  EXPECT_MENTIONS(rows({"spread"}), "100,300.0,700,244.9");
  EXPECT_MENTIONS(rows({"spread"}), "0,200.0,600,244.9");
  EXPECT_MENTIONS(rows({"spread"}), "100,100.0,100,0");
  EXPECT_MENTIONS(rows({"spread"}), ",3,,600,deep");
}

TEST_F(Job, LinksAreFoundFromEitherEnd) {
  plant_slow_rank_in_a_chain();
  for (int rank = 0; rank < 4; ++rank) job_.collective(rank, 2000 + rank, 2100);
  const std::string joined =
      "SELECT kind, a.rank, b.rank FROM {} WHERE a.id = from_span AND b.id = to_span ORDER BY 1, 2, 3";
  const std::string expected =
      R"("collective" 3 0 "collective" 3 1 "collective" 3 2 "message" 0 1 "message" 2 3 "message" 3 0 )";
  for (const char* order :
       {"spans a CROSS JOIN links CROSS JOIN spans b", "spans b CROSS JOIN links CROSS JOIN spans a",
        "links CROSS JOIN spans a CROSS JOIN spans b"})
    EXPECT_EQ(sql(std::string(joined).replace(joined.find("{}"), 2, order)), expected) << order;
}

}  // namespace
}  // namespace wavelens::analysis
