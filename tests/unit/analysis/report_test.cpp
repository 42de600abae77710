#include "analysis/report.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "analysis/render/data_formats.hpp"
#include "analysis/render/report_data.hpp"
#include "analysis/render/report_text.hpp"
#include "analysis/render/short_name.hpp"
#include "analysis/render/width.hpp"
#include "analysis/views/spread.hpp"
#include "base/error.hpp"
#include "made_run.hpp"

namespace wavelens::analysis {
namespace {

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

// The CSV without its header.
std::string rows(const model::Run& run, const ReportRequest& request) {
  std::string text;
  render::write_csv(make_report(run, request), [&](std::string_view piece) { text += piece; });
  return text.substr(text.find('\n') + 1);
}

// "main 1/10" is an exclusive and an inclusive value, and each dot before it a level.
std::string outline(const model::Run& run, const ReportRequest& request) {
  const Report report = make_report(run, request);
  std::string text;
  for (const TreeRow& row : std::get<TreeView>(report.content).rows) {
    text += fmt::format("{}{} {}/{} ", std::string(row.depth, '.'), run.function_of(row.frame), row.exclusive,
                        row.inclusive);
  }
  return text;
}

model::FunctionId function_named(const model::Run& run, std::string_view name) {
  model::FunctionId id = 1;
  while (run.strings[run.paths.functions.at(id).name] != name) ++id;
  return id;
}

class Views : public testing::Test {
 protected:
  model::Run make() {
    maker_.process(10, "app");
    maker_.sample("main:1;a:10;b:20;a:11", 40, 100);
    maker_.sample("main:1;a:10;b:21", 25, 200);
    maker_.flush();
    maker_.sample("main:2;c:30;c:30;c:31>dot:40", 20, 300, 2);
    maker_.sample("main:1;a:11", 10, 400, 2);
    maker_.thread(3);
    maker_.launch(1, "main:3;step:50", 500);
    maker_.launch(2, "main:4;init:60", 600, 2);
    maker_.gpu_work(1, "gemm", 30, 510);
    maker_.gpu_work(1, "gemm", 50, 550);
    maker_.gpu_work(2, "gemm", 10, 610);
    maker_.gpu_work(2, "host to device", 10, 620, 4096);
    maker_.process(11, "helper");
    maker_.sample("[incomplete stack];c:31", 5, 700, 4);
    return maker_.finish();
  }

  int64_t total(const Filter& filter, const std::string& metric = "cpu_time") {
    return make_report(run_, {views::kFlat, metric, filter}).total;
  }

  RunMaker maker_;
  model::Run run_ = make();
};

TEST(Selection, CutsWaitsToItsTime) {
  RunMaker maker;
  maker.process(10, "app");
  for (const uint64_t end : {1000, 2000}) {
    maker.measure("wait_time", "ns", "main", 1000);
    maker.builder.batch().samples.back().ticks = end;
    maker.flush();
  }
  const model::Run run = maker.finish();
  const auto waited = [&](int64_t from, int64_t to) {
    return make_report(run, {views::kFlat, "wait_time", {.time = {from, to - 1}}}).total;
  };
  EXPECT_EQ(waited(100, 110), 10);
  EXPECT_EQ(waited(900, 1300), 400);
  EXPECT_EQ(waited(0, 5000), 2000);
  EXPECT_EQ(waited(2000, 5000), 0);
}

TEST_F(Views, AreReshaped) {
  const auto id = [&](std::string_view name) { return function_named(run_, name); };
  const auto shaped = [&](const Reshaping& reshaping, const char* metric = "cpu_time") {
    return outline(run_, {.view = views::kTopDown, .metric = metric, .reshaping = reshaping});
  };
  EXPECT_EQ(shaped({.focus = {id("a")}}), "a 10/75 .b 25/65 ..a 40/40 ");
  EXPECT_EQ(shaped({.focus = {id("b"), id("a")}}), "a 40/40 ");
  EXPECT_EQ(shaped({.merge = {id("b"), id("dot")}}),
            "main 0/95 .a 75/75 .c 20/20 [incomplete stack] 0/5 .c 5/5 ");
  EXPECT_EQ(shaped({.hide = {id("b"), id("c")}}), "main 0/10 .a 10/10 ");
  EXPECT_EQ(shaped({.focus = {id("gemm")}, .hide = {id("init")}}, "gpu_time"), "gemm 80/80 ");
  EXPECT_EQ(make_report(run_, {.view = views::kFlat, .reshaping = {.merge = {id("main"), id("a")}}}).total,
            100);
}

TEST_F(Views, SpreadARecursiveFunctionOverThreads) {
  const Selection all(run_, {});
  const Costs costs(all, "cpu_time");
  const CostTrees trees(run_.paths, costs, keys_by_function(run_.paths), {});
  const std::vector<uint32_t> nodes =
      nodes_of_row(trees.ranking(), Direction::kBottomUp, std::vector{function_named(run_, "a")});
  Spread spread(all, costs);
  for (const bool is_kept : {false, true}) {
    EXPECT_EQ(spread.is_quick(), is_kept);
    std::string text;
    for (const auto& [track, sums] : spread.of(trees, nodes))
      text += fmt::format("{} {}/{} ", run_.tracks[track].name, sums[0].exclusive, sums[0].inclusive);
    EXPECT_EQ(text, "t1 40/65 t2 10/10 t4 0/0 ");
  }
}

TEST_F(Views, GiveABranchItsChildrenFirst) {
  const CostTrees trees(run_.paths, {{run_, {}}, "cpu_time"}, keys_by_function(run_.paths), {});
  const auto branch = [&](Direction direction, const std::vector<std::string_view>& names) {
    std::vector<uint32_t> path;
    path.reserve(names.size());
    for (const std::string_view name : names) path.push_back(function_named(run_, name));
    std::string text;
    for (const TreeRow& row : branch_view(run_.paths, trees.ranking(), direction, path, 2, {}).rows)
      text += fmt::format("{} {}/{}+{} ", run_.function_of(row.frame), row.exclusive, row.inclusive,
                          row.children);
    return text;
  };
  EXPECT_EQ(branch(Direction::kTopDown, {"main"}), "a 10/75+1 c 0/20+1 ");
  EXPECT_EQ(branch(Direction::kTopDown, {"main", "b"}), "");
  EXPECT_EQ(branch(Direction::kBottomUp, {"a"}), "b 40/40+1 main 10/75+0 ");
  EXPECT_EQ(branch(Direction::kBottomUp, {"a", "b"}), "a 40/40+1 main 40/40+0 ");
}

TEST_F(Views, FlatCountsRecursionOnce) {
  EXPECT_EQ(rows(run_, {views::kFlat}),
            "a,app,native,50,50.0,75,75.0\n"
            "b,app,native,25,25.0,65,65.0\n"
            "dot,app,inline,20,20.0,20,20.0\n"
            "c,app,native,5,5.0,25,25.0\n"
            "main,app,native,0,0.0,95,95.0\n"
            "[incomplete stack],,label,0,0.0,5,5.0\n");
  EXPECT_EQ(maker_.batches_read_again, 0);
  EXPECT_EQ(rows(run_, {.view = views::kFlat, .order = Order::kByInclusive, .limits = {.rows = 1}}),
            "main,app,native,0,0.0,95,95.0\n");
}

TEST_F(Views, LinesTellAFunctionsLinesApart) {
  EXPECT_EQ(rows(run_, {.view = views::kLines, .limits = {.min_percent = 5}}),
            "/src/app.c,11,a,app,native,50,50.0,50,50.0\n"
            "/src/app.c,21,b,app,native,25,25.0,25,25.0\n"
            "/src/app.c,40,dot,app,inline,20,20.0,20,20.0\n"
            "/src/app.c,31,c,app,native,5,5.0,25,25.0\n");
}

TEST_F(Views, TopDownMergesOnlyDirectRecursion) {
  EXPECT_EQ(rows(run_, {.view = views::kTopDown, .filter = {.processes = {"app"}}}),
            "1,,0,main,app,native,0,0.0,95,100.0,1\n"
            "2,1,1,a,app,native,10,10.53,75,78.95,1\n"
            "3,2,2,b,app,native,25,26.32,65,68.42,1\n"
            "4,3,3,a,app,native,40,42.11,40,42.11,1\n"
            "5,1,1,c,app,native,0,0.0,20,21.05,3\n"
            "6,5,2,dot,app,inline,20,21.05,20,21.05,1\n");
}

TEST_F(Views, BottomUpSplitsEachFunctionAmongItsCallers) {
  EXPECT_EQ(outline(run_, {views::kBottomUp}),
            "a 50/75 .b 40/40 ..a 40/40 ...main 40/40 .main 10/75 b 25/65 .a 25/65 ..main 25/65 "
            "dot 20/20 .c 20/20 ..main 20/20 c 5/25 .[incomplete stack] 5/5 ");
}

TEST_F(Views, LimitsKeepTheHeaviestAndCountTheRest) {
  EXPECT_EQ(outline(run_, {.view = views::kTopDown, .limits = {.rows = 3}}), "main 0/95 .a 10/75 ..b 25/65 ");
  EXPECT_EQ(outline(run_, {.view = views::kTopDown, .limits = {.depth = 2, .min_percent = 20}}),
            "main 0/95 .a 10/75 .c 0/20 ");
  EXPECT_EQ(make_report(run_, {.view = views::kTopDown, .limits = {.rows = 3}}).left_out.rows, 3);
  EXPECT_MENTIONS(render::left_out_text(make_report(run_, {.view = views::kFlat, .limits = {.rows = 2}})),
                  "4 functions with 25.0%");
}

TEST_F(Views, ThreadsIncludeTheIdle) {
  EXPECT_EQ(rows(run_, {views::kThreads}),
            "1,10,app,1,t1,65,65.0,2,100,200,a\n"
            "2,10,app,2,t2,30,30.0,2,300,400,dot\n"
            "6,11,helper,4,t4,5,5.0,1,700,700,c\n"
            "3,10,app,3,t3,0,0.0,0,,,\n");
  EXPECT_EQ(rows(run_, {views::kThreads, "gpu_time"}), "4,10,app,,stream 7,100,100.0,4,510,620,gemm\n");
}

TEST_F(Views, GpuWorkHangsUnderItsLaunch) {
  EXPECT_EQ(rows(run_, {views::kKernels}),
            "1,kernel,gemm,3,90,90.0,30,10,50,,2,\"main;step\",20.0,,,,,,,,,,\n"
            "2,copy,host to device,1,10,10.0,10,10,10,4096,1,\"main;init\",,,,,,,,,,,\n");
  EXPECT_EQ(outline(run_, {views::kTopDown, "gpu_time"}),
            "main 0/100 .step 0/80 ..gemm 80/80 .init 0/20 ..gemm 10/10 ..host to device 10/10 ");
  const std::string text = render::report_text(make_report(run_, {views::kKernels}), "run.wl", {});
  EXPECT_MENTIONS(text, "88.9% from main → step\n");
  EXPECT_MENTIONS(text, "4.10 kB  410 GB/s  host to device\n");
}

TEST_F(Views, FiltersCombine) {
  EXPECT_EQ(total({.processes = {"11"}}), 5);
  EXPECT_EQ(maker_.batches_read_again, 1);
  EXPECT_EQ(total({.threads = {"t2", "4"}}), 35);
  EXPECT_EQ(total({.processes = {"helper"}, .threads = {"2"}}), 0);
  EXPECT_EQ(total({.time = {200, 300}}), 45);
  EXPECT_EQ(total({.names = {"b", "do"}}), 85);
  EXPECT_EQ(total({.threads = {"1"}, .names = {"b"}, .time = {0, 150}}), 40);
  EXPECT_EQ(total({.threads = {"2"}}, "gpu_time"), 20);
  EXPECT_EQ(total({.threads = {"stream 7"}}, "gpu_time"), 100);
  EXPECT_EQ(total({.names = {"gem"}}, "gpu_time"), 90);
  EXPECT_EQ(total({.names = {"init"}, .time = {615, 700}}, "gpu_time"), 10);
  EXPECT_THROW(total({.processes = {"12"}}), Error);
  EXPECT_THROW(total({.threads = {"app"}}), Error);
  EXPECT_THROW(total({.names = {"absent"}}), Error);
  EXPECT_THROW(total({}, "wait_time"), Error);
}

TEST_F(Views, TheSummaryDoesNotInventWhatWasNotRecorded) {
  const std::string csv = rows(run_, {views::kSummary});
  for (const char* row :
       {"run,exit_code,\n", "run,wall_time,\n", "run,cpu_time,100\n", "run,gpu_time,100\n",
        "run,incomplete,5\n", "run,processes,2\n", "run,threads,4\n",
        "hot_path,main,95\nhot_path,a,75\nhot_path,b,65\nhot_path,a,40\nkernel,gemm,90\n"}) {
    EXPECT_MENTIONS(csv, row);
  }
  const Report report = make_report(run_, {views::kSummary});
  EXPECT_MENTIONS(render::report_text(report, "run.wl", {}), "at least 700 ns; its end was not recorded");
  const std::string brief = render::brief_text(report, "-my run", {});
  EXPECT_MENTIONS(brief, "90.0% in gemm");
  EXPECT_TRUE(brief.ends_with("wavelens report './-my run'\n")) << brief;
}

TEST_F(Views, TreesIndentOnlyWhereTheyBranch) {
  EXPECT_EQ(render::report_text(make_report(run_, {.view = views::kTopDown, .limits = {.min_percent = 10}}),
                                "run.wl", {}),
            "CPU time from callers to callees: 100 ns in 5 samples\n\n"
            "Inclusive      %  Exclusive  Function          Module\n"
            "    95 ns  95.0%          -  main              app\n"
            "    75 ns  75.0%      10 ns  ├─ a              app\n"
            "    65 ns  65.0%      25 ns  │  b              app\n"
            "    40 ns  40.0%      40 ns  │  a              app\n"
            "    20 ns  20.0%          -  └─ c [3 deep]     app\n"
            "    20 ns  20.0%      20 ns     dot [inlined]  app\n\n"
            "Left out: 1 branch. For more, use --limit, --min-percent, --depth or --all.\n");
}

TEST(Text, EveryViewFitsEveryWidth) {
  RunMaker maker;
  const std::string wide = "計算\x1b[31m\xff" + std::string(150, 'x') + "計算";
  maker.builder.batch().facts.push_back({"command", wide + wide + wide});
  maker.builder.add_loss({"runtime", wide, wide, 2, 5});
  maker.process(10, wide);
  std::string path = "main";
  for (uint64_t level = 1; level <= 40; ++level) {
    path += ";" + std::to_string(level) + wide + ":7";
    maker.sample(path + ";leaf", 1'000'000);
    maker.launch(level, path);
    for (const char* metric : {"wait_time", "alloc_bytes", "peak_bytes", "lock_blame_time"})
      maker.measure(metric, "ns", path, 5);
    maker.measure("io_time", "ns", std::string(path).append(";[file /").append(wide).append("]"), 5);
    maker.span("lock", wide, level, 5, path);
    maker.span("region", wide, level, 5);
    maker.gpu_work(level, wide, 1000, 0, level % 2 == 0 ? -1 : 1000);
  }
  const model::Run run = maker.finish();
  for (const View& view : all_views()) {
    const Report report = make_report(run, {.view = view.name, .limits = view.for_reading});
    for (const size_t width : {20, 21, 33, 40, 59, 80, 132}) {
      const std::string text = render::report_text(report, wide, {width});
      for (const std::string_view line : split(text, '\n')) {
        ASSERT_LE(render::width_of(line), width) << line;
        ASSERT_EQ(printable(line), line);
      }
    }
  }
}

// A sample at every depth is the worst case: the paths hold five billion frames in all.
TEST(DeepStacks, NeitherOverflowNorTakeQuadraticTime) {
  constexpr int64_t kDepth = 100'000;
  for (const int cycle : {1, 2}) {
    RunMaker maker;
    maker.process(10, "app");
    const uint32_t locations[] = {maker.location("even"), maker.location("odd")};
    format::StackId stack = 0;
    for (int depth = 0; depth < kDepth; ++depth)
      maker.sample_at(stack = maker.builder.node(stack, locations[depth % cycle]), 1);
    const model::Run run = maker.finish();

    EXPECT_EQ(std::get<FlatView>(make_report(run, {views::kFlat}).content).rows[0].inclusive, kDepth);
    EXPECT_EQ(std::get<TreeView>(make_report(run, {views::kTopDown}).content).rows.size(),
              cycle == 1 ? 1 : kDepth);
    const TreeView callers = std::get<TreeView>(make_report(run, {views::kBottomUp}).content);
    EXPECT_EQ(callers.rows[0].exclusive, kDepth / cycle);
    EXPECT_EQ(callers.is_too_large, cycle == 2);
    for (const std::string_view view : {views::kSummary, views::kTopDown, views::kBottomUp}) {
      const std::string text = render::report_text(
          make_report(run, {.view = view, .limits = find_view(view).for_reading}), "run.wl", {});
      EXPECT_LT(split(text, '\n').size(), 45) << text;
    }
  }
}

TEST(Text, NamesLoseTheirLeastTellingPartsFirst) {
  const std::string name =
      "void ns::Grid<std::vector<int, std::allocator<int> > >::apply<float>(float const*, int) const";
  EXPECT_EQ(render::short_name(name, 93), name);
  EXPECT_EQ(render::short_name(name, 80),
            "void ns::Grid<std::vector<int, std::allocator<int> > >::apply<float>(…) const");
  EXPECT_EQ(render::short_name(name, 60), "void ns::Grid<std::vector<…> >::apply<float>(…) const");
  EXPECT_EQ(render::short_name(name, 40), "void ns::Grid<…>::apply<…>(…) const");
  EXPECT_EQ(render::short_name(name, 30), "ns::Grid<…>::apply<…>(…) const");
  EXPECT_EQ(render::short_name(name, 20), "…::apply<…>(…) const");
  EXPECT_EQ(render::short_name(name, 6), "apply…");
  EXPECT_EQ(render::short_name("Out& operator<< <Point>(Out&, Point const&)", 27),
            "Out& operator<< <Point>(…)");
  EXPECT_EQ(render::short_name("(anonymous namespace)::Less::operator()(int, int)", 30),
            "{anon}::Less::operator()(…)");
  EXPECT_EQ(render::short_name("<app::Mesh<f64, usize> as Solve>::run", 30), "<app::Mesh<…> as Solve>::run");
  EXPECT_EQ(render::short_name("unbalanced<(((", 12), "unbalanced<…");
  EXPECT_EQ(render::short_name("libsomething.so+0x1234", 11), "….so+0x1234");
}

TEST(Text, WidthsAreInTerminalColumns) {
  EXPECT_EQ(render::width_of("aµ計e\u0301"), 5);
  EXPECT_EQ(render::cut_end("計算機", 4), "計…");
  EXPECT_EQ(render::cut_start("計算機", 5), "…算機");
  EXPECT_EQ(render::wrapped("- ", "one two seventeen", 9), "- one two\n  sevente\n  en\n");
}

std::string written(const std::vector<Value>& cells,
                    const std::function<void(const render::RowStream&, const Sink&)>& write) {
  std::string text;
  const Table table{cells.size(), {{"x", [&](size_t row) { return cells[row]; }}}};
  write(render::rows_of(table), [&](std::string_view piece) { text += piece; });
  return text;
}

TEST(DataFormats, TextStaysText) {
  using namespace std::string_view_literals;
  const std::vector<Value> cells = {"=1+1"sv,    " @a"sv, "a;\"b\""sv, "\t\xff\xc2\x9b\\"sv,
                                    int64_t{-1}, 2.0,     Value()};
  EXPECT_EQ(written(cells, [](const auto& stream, const auto& sink) { render::write_csv(stream, sink); }),
            "x\n'=1+1\n' @a\n\"a;\"\"b\"\"\"\n\\x09\\xff\\xc2\\x9b\\\n-1\n2.0\n\"\"\n");
  EXPECT_EQ(render::to_json(cells[3]), R"("\u0009\\xff\u009b\\")");
  EXPECT_EQ(written({cells[2], std::numeric_limits<double>::infinity()}, render::write_json_array),
            "[\n  {\"x\": \"a;\\\"b\\\"\"},\n  {\"x\": null}\n]");
  EXPECT_EQ(written({}, render::write_json_array), "[]");
}

}  // namespace
}  // namespace wavelens::analysis
