#include "analysis/sql/query.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "analysis/render/data_formats.hpp"
#include "base/error.hpp"
#include "made_run.hpp"

namespace wavelens::analysis {
namespace {

// Cells are set apart by commas and rows by bars.
std::string answer(const model::Run& run, const std::string& text) {
  sql::Query query(run, text);
  std::string result;
  for (int row = 0; query.next(); ++row) {
    if (row != 0) result += '|';
    for (const Value& cell : query.row())
      result += (&cell == query.row().data() ? "" : ",") + render::to_plain_text(cell);
  }
  return result;
}

std::string failure(const model::Run& run, const std::string& text) {
  try {
    return "no failure: " + answer(run, text);
  } catch (const Error& error) {
    return error.what() + (" / " + error.remedy());
  }
}

class Sql : public testing::Test {
 protected:
  model::Run make() {
    maker_.builder.add_loss({"runtime", "ring full", "Lower the rate.", 3, 500});
    maker_.process(10, "app");
    maker_.sample("main:1;solve:5>dot:9", 3, 100);
    maker_.sample("main:2", 4, 300);
    maker_.sample("worker", 5, 200, 2);
    maker_.gpu_work(8, "early", 9, 410);
    maker_.flush();
    maker_.launch(8, "main:3;first", 400);
    maker_.launch(9, "main:4;graph", 500);
    maker_.flush();
    maker_.sample("main:2", 6, 700);
    maker_.gpu_work(9, "_Z1av", 10, 600);
    maker_.span_value("grid_x", 64);
    maker_.span_value("registers", 32);
    maker_.gpu_work(9, "host to device", 20, 610, 4096);
    maker_.builder.batch().counters.push_back({maker_.thread(1), maker_.builder.string("rss"), 650, 1.5});
    maker_.process(11, "child");
    maker_.sample("", 7, 800, 3);
    maker_.gpu_work(9, "unlaunched", 30, 900);
    return maker_.finish();
  }

  std::string ask(const std::string& text) { return answer(run_, text); }

  RunMaker maker_;
  model::Run run_ = make();
};

TEST_F(Sql, TablesBeginWithThePromisedColumns) {
  const std::map<std::string, std::string> promised = {
      {"tracks", "id parent kind name host pid tid rank device parent_pid command job "},
      {"metrics", "name unit aggregation "},
      {"samples", "ts track pid tid rank metric value stack "},
      {"spans", "id ts dur track pid tid rank category name bytes stack "},
      {"span_values", "span name value "},
      {"links", "from_span to_span kind "},
      {"frames", "stack depth kind function file line module is_leaf "},
      {"counters", "ts track name value "},
      {"instructions", "module function address text file line stack metric value "},
      {"losses", "source reason count remedy cpu_time "},
      {"facts", "key value "}};
  for (const auto& [table, columns] : promised) {
    const sql::Query query(run_, "select * from " + table);
    std::string names;
    for (const std::string& name : query.column_names()) names += name + " ";
    EXPECT_EQ(names, columns);
  }
}

TEST_F(Sql, EveryTableHasItsRows) {
  EXPECT_EQ(ask("select id, parent, kind, name, pid, tid, rank, device from tracks where pid = 10"),
            "0,,process,app,10,,,|1,0,thread,t1,10,1,,|2,0,thread,t2,10,2,,|3,0,gpu_queue,stream 7,10,,,0");
  EXPECT_EQ(ask("select * from metrics"), "cpu_time,ns,sum");
  EXPECT_EQ(ask("select ts, pid, tid, value from samples"),
            "100,10,1,3|300,10,1,4|200,10,2,5|700,10,1,6|800,11,3,7");
  EXPECT_EQ(
      ask("select depth, kind, function, file, line, module, is_leaf from samples join frames using (stack) "
          "where ts = 100"),
      "0,native,main,/src/app.c,1,app,0|1,native,solve,/src/app.c,5,app,0|2,inline,dot,/src/app.c,9,app,1");
  EXPECT_EQ(
      ask("select kind, function, file, line, module from samples join frames using (stack) where pid = 11"),
      "label,[no stack],,,");
  EXPECT_EQ(ask("select id, ts, dur, tid, category, name, bytes from spans where id between 3 and 5"),
            "3,500,1,1,gpu_api,launch,|4,600,10,,kernel,a(),|5,610,20,,copy,host to device,4096");
  EXPECT_EQ(ask("select * from span_values"), "4,grid_x,64|4,registers,32");
  EXPECT_EQ(ask("select * from counters"), "650,1,rss,1.5");
  EXPECT_EQ(ask("select stack, sum(value) from instructions where metric = 'cpu_time' group by 1"),
            ask("select stack, sum(value) from samples where metric = 'cpu_time' and stack in (select stack "
                "from frames where is_leaf = 1 and kind != 'label') group by 1"));
  EXPECT_EQ(ask("select * from losses"), "runtime,ring full,3,Lower the rate.,500");
  EXPECT_EQ(ask("select value from facts where key = 'wavelens_version'"), "0.1.0");
}

TEST_F(Sql, GpuWorkIsLinkedInEitherOrderAndOnlyWithinItsStream) {
  EXPECT_EQ(ask("select * from links"), "2,1,launch|3,4,launch|3,5,launch");
  EXPECT_EQ(ask("select name, function from spans s left join frames f on f.stack = s.stack and is_leaf "
                "where category != 'gpu_api'"),
            "early,first|a(),graph|host to device,graph|unlaunched,");
}

// A cast hides a column from the planner, and keeps its affinity.
TEST_F(Sql, ConstraintsGiveWhatAScanGives) {
  const std::map<std::string, std::vector<std::string>> searchable = {
      {"samples", {"ts", "track", "pid", "tid", "rank", "stack"}},
      {"spans", {"id", "ts", "track", "pid", "tid", "stack"}},
      {"span_values", {"span"}},
      {"links", {"from_span", "to_span"}},
      {"frames", {"stack", "depth", "is_leaf"}},
      {"counters", {"ts", "track"}},
      {"tracks", {"id"}}};
  for (const auto& [table, columns] : searchable) {
    for (const std::string& column : columns) {
      for (const std::string test : {"# = 0",
                                     "# = 1",
                                     "# = 2",
                                     "# = 3",
                                     "# = 4.0",
                                     "# = 2.5",
                                     "# = '3'",
                                     "# = 'x'",
                                     "# = null",
                                     "# is null",
                                     "# = -1",
                                     "# = 10",
                                     "# = 99",
                                     "# > 3",
                                     "# >= 300",
                                     "# < 600.5",
                                     "# <= 4",
                                     "# < 'x'",
                                     "# > 1e30",
                                     "# > -1e30",
                                     "# = 9223372036854775807",
                                     "# <= -9223372036854775808",
                                     "# between 200 and 650",
                                     "# between 5 and 2",
                                     "# in (1, 3, 700)",
                                     "# < 2 or # > 3 or # = 1"}) {
        const auto with = [&, &name = table](const std::string& term) {
          std::string where = test;
          for (size_t at = 0; (at = where.find('#')) != std::string::npos;) where.replace(at, 1, term);
          return ask(fmt::format("select * from {} where {} order by 1, 2, 3", name, where));
        };
        EXPECT_EQ(with(column), with("cast(" + column + " as integer)"))
            << table << "." << column << ": " << test;
      }
    }
  }
}

TEST_F(Sql, TextConstraintsHonourCollations) {
  EXPECT_EQ(ask("select count(*) from samples where metric = 'cpu_time'"), "5");
  EXPECT_EQ(ask("select count(*) from samples where metric = 'CPU_TIME'"), "0");
  EXPECT_EQ(ask("select count(*) from samples where metric = 'CPU_TIME' collate nocase"), "5");
  EXPECT_EQ(ask("select count(*) from spans where category in ('kernel', 'copy')"), "4");
  EXPECT_EQ(ask("select dur from spans where name = 'a()'"), "10");
  EXPECT_EQ(ask("select sum(value) from samples join frames using (stack) where function = 'main'"), "13");
  EXPECT_EQ(ask("select count(*) from frames where function = 'absent'"), "0");
}

TEST_F(Sql, ReadsOnlyTheSegmentsThatMayMatch) {
  EXPECT_EQ(ask("select value from samples where ts between 650 and 750 and pid = 10"), "6");
  EXPECT_EQ(maker_.batches_read_again, 2);  // and the one that holds its kernels' launch
}

TEST_F(Sql, CanOnlyRead) {
  for (const char* text :
       {"attach ':memory:' as other", "vacuum", "create table t(x)", "create temp table t(x)",
        "drop table samples", "delete from samples", "insert into facts values (1, 2)",
        "update sqlite_master set name = 'x'", "pragma writable_schema = 1"}) {
    EXPECT_NE(failure(run_, text).find("can only read"), std::string::npos)
        << text << ": " << failure(run_, text);
  }
  EXPECT_EQ(ask("select sum(value) from json_each('[1, 2]')"), "3");
  EXPECT_EQ(ask("select name from pragma_table_info('facts')"), "key|value");
  EXPECT_EQ(ask("-- a remark\nselect x'00ff'; ; -- another"), "00ff");
}

TEST_F(Sql, ErrorsSayWhatExists) {
  EXPECT_EQ(failure(run_, "select nope from METRICS"),
            "SQL error: no such column: nope / The columns are: metrics(name, unit, aggregation)");
  EXPECT_NE(failure(run_, "select * from sample").find("The tables are: tracks, metrics, samples"),
            std::string::npos);
  EXPECT_EQ(failure(run_, "select 1; select 2"),
            "the SQL has more than one statement / Run them one at a time.");
  EXPECT_EQ(failure(run_, " ; "), "the SQL is empty / Try: SELECT * FROM tracks");
  EXPECT_EQ(sql::Query(run_, "select 1 a, 2 a, 3 a").column_names(),
            (std::vector<std::string>{"a", "a_2", "a_3"}));
}

TEST(SqlPlans, OneDepthOfDeepStacksIsFoundWithoutWalkingThem) {
  RunMaker maker;
  maker.process(10, "app");
  const uint32_t locations[] = {maker.location("f:1"), maker.location("f:2"), maker.location("f:3")};
  format::StackId stack = 0;
  for (int depth = 0; depth < 100'000; ++depth)
    maker.sample_at(stack = maker.builder.node(stack, locations[depth % 3]), 1);
  const model::Run run = maker.finish();
  const std::string joined =
      "select count(*), min(line), max(line) from samples join frames using (stack) where ";
  EXPECT_EQ(answer(run, joined + "depth = 0"), "100000,1,1");
  EXPECT_EQ(answer(run, joined + "depth = 128"), "99872,3,3");
  EXPECT_EQ(answer(run, joined + "is_leaf = 1"), "100000,1,3");
}

TEST(SqlPlans, JoinsScanOneTableAndLookUpTheRest) {
  RunMaker maker;
  maker.process(10, "app");
  for (uint64_t i = 1; i <= 2000; ++i) {
    maker.sample("main;f" + std::to_string(i % 50), 1, i, static_cast<uint32_t>(1 + i % 8));
    maker.launch(i, "main;step", i);
    maker.gpu_work(i, "k", 1, i);
    maker.span_value("grid_x", 1);
  }
  const model::Run run = maker.finish();
  // Each line of a plan ends with the constraints that it uses: 'a' is the first column.
  const auto inner_loops = [&](const std::string& text) {
    std::string loops;
    const std::string plan = answer(run, "explain query plan select count(*) from " + text);
    const std::vector<std::string_view> lines = split(plan, '|');
    for (size_t i = 1; i < lines.size(); ++i)
      loops += std::string(split(lines[i], ' ')[1]) + std::string(lines[i].substr(lines[i].rfind(':'))) + " ";
    return loops;
  };
  EXPECT_EQ(inner_loops("samples join frames using (stack)"), "frames:a= ");
  EXPECT_EQ(inner_loops("frames join samples using (stack) where function = 'f1' and depth = 1").substr(0, 7),
            "frames:");
  EXPECT_EQ(inner_loops("tracks t join samples on track = t.id"), "t:a= ");
  EXPECT_EQ(inner_loops("spans a join links on from_span = a.id join spans k on k.id = to_span").size(), 10);
}

}  // namespace
}  // namespace wavelens::analysis
