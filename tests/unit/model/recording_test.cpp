#include "model/recording.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <fstream>

#include "base/error.hpp"
#include "format/chunk_file.hpp"
#include "format/directory.hpp"
#include "made_run.hpp"
#include "scratch_directory.hpp"

namespace wavelens::model {
namespace {

void overwrite(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

// A process whose three chunks hold 1, 10 and 100 ns.
class Recording : public testing::Test {
 protected:
  void SetUp() override {
    RunMaker maker;
    maker.process(10, "app");
    for (const int64_t value : {1, 10, 100}) {
      maker.sample("main:4;work:7", value);
      maker.flush(value == 100);
    }
    ASSERT_EQ(make_directories(format::names_directory(path_)), 0);
    ASSERT_EQ(format::append_chunk(format::names_path(path_, RunMaker::kModuleId), encode(maker.names)), 0);
    ASSERT_EQ(format::append_chunk(recorder_, encode(maker.streams[0][0])), 0);
    for (const format::Batch& batch : maker.streams[1])
      chunks_.push_back(make_chunk(encode(batch), format::Compression::kFast));
    overwrite(stream_, chunks_[0] + chunks_[1] + chunks_[2]);
  }

  int64_t total() const {
    const model::Run run = open_recording(path_);
    int64_t sum = 0;
    for (const Metric& metric : run.metrics) sum += metric.totals.at(0).value;
    return sum;
  }

  std::string losses() const {
    std::string text;
    for (const format::Loss& loss : open_recording(path_).losses) {
      EXPECT_FALSE(loss.remedy.empty());
      if (loss.source == "recording") text += loss.reason + "\n";
    }
    return text;
  }

  static std::string failure(const std::string& path) {
    try {
      open_recording(path);
    } catch (const Error& error) {
      EXPECT_FALSE(error.remedy().empty());
      return error.what() + (" / " + error.remedy());
    }
    return "no failure";
  }

  ScratchDirectory directory_;
  std::string path_ = directory_ / "run.wl";
  std::string recorder_ = format::recorder_stream_path(path_, "node", 9);
  std::string stream_ = format::process_stream_path(path_, {.host = "node", .pid = 10});
  std::vector<std::string> chunks_;
};

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST_F(Recording, OpensWithoutItsBinaries) {
  const model::Run run = open_recording(path_);
  const FrameId leaf = run.paths.nodes[run.segments.load(2)->samples.at(0).stack].frame;
  EXPECT_EQ(run.function_of(leaf), "work");
  EXPECT_EQ(run.paths.frames[leaf].line, 7);
  EXPECT_EQ(total(), 111);
  EXPECT_EQ(losses(), "");
}

TEST_F(Recording, EveryPrefixGivesItsWholeChunksAndALoss) {
  const std::string whole = chunks_[0] + chunks_[1] + chunks_[2];
  for (size_t size = 0; size < whole.size(); size += 7) {
    overwrite(stream_, whole.substr(0, size));
    EXPECT_EQ(total(), (size >= chunks_[0].size()) + 10 * (size >= chunks_[0].size() + chunks_[1].size()))
        << size;
    EXPECT_MENTIONS(losses(), "unfinished");
  }
}

TEST_F(Recording, DamageCostsOnlyItsChunk) {
  chunks_[1][30] ^= 1;
  overwrite(stream_, chunks_[0] + chunks_[1] + chunks_[2]);
  EXPECT_EQ(total(), 101);
  EXPECT_EQ(losses(),
            std::to_string(chunks_[1].size()) +
                " B of process-node-10-0-0-0.wlstream are damaged or cut short, and were skipped\n");

  overwrite(stream_, make_chunk({"\x0c\x7f"}, format::Compression::kFast) + chunks_[2]);
  EXPECT_EQ(total(), 100);
  EXPECT_MENTIONS(losses(), "malformed");
}

TEST_F(Recording, MissingAndUnreadableStreamsAreLosses) {
  std::filesystem::remove(recorder_);
  ASSERT_EQ(mkfifo((path_ + "/other.wlstream").c_str(), 0600), 0);
  EXPECT_EQ(total(), 111);
  EXPECT_MENTIONS(losses(), "recorder's own stream is missing");
  EXPECT_MENTIONS(losses(), "other.wlstream cannot be read");
}

TEST_F(Recording, WhatCannotBeOpenedSaysWhy) {
  EXPECT_MENTIONS(failure(directory_ / "absent"), "No such file");
  EXPECT_MENTIONS(failure(directory_.path()), "is not a recording");
  EXPECT_MENTIONS(failure(stream_), "Name the directory that holds it");
  overwrite(stream_,
            make_chunk(encode(format::Batch()), format::Compression::kFast, format::kFormatVersion + 1));
  EXPECT_MENTIONS(failure(path_), "newer wavelens");
  overwrite(stream_, "junk");
  overwrite(recorder_, "");
  EXPECT_MENTIONS(failure(path_), "nothing readable");
}

TEST_F(Recording, AFileThatChangesUnderAReaderIsAnError) {
  const model::Run run = open_recording(path_);
  overwrite(stream_, chunks_[0]);
  EXPECT_EQ(run.segments.load(0)->samples.size(), 1);
  EXPECT_THROW(run.segments.load(1), Error);
}

TEST_F(Recording, TheNewestIsFoundByContent) {
  std::filesystem::copy(path_, directory_ / "any name");
  std::filesystem::create_directory(directory_ / "empty.wl");
  const timespec long_ago[] = {{1, 0}, {1, 0}};
  for (const std::string& path : {recorder_, stream_})
    ASSERT_EQ(utimensat(AT_FDCWD, path.c_str(), long_ago, 0), 0);
  EXPECT_EQ(newest_recording(directory_.path()), "any name");
  EXPECT_THROW(newest_recording(directory_ / "empty.wl"), Error);
}

std::string path_of(const model::Run& run, StackId stack) {
  std::string path;
  for (; stack != 0; stack = run.paths.nodes[stack].parent)
    path.insert(0, std::string(run.function_of(run.paths.nodes[stack].frame)) + ";");
  return path;
}

TEST(Model, UnsealedAddressesFallBackToTheirFunctionAndThenTheirModule) {
  RunMaker maker;
  maker.process(10, "app");
  maker.names.functions.push_back({0x500, 0x10, maker.name("known")});
  maker.sample_at(maker.builder.node(maker.builder.node(0, maker.code_at(0x50f)), maker.code_at(0x510)), 1);
  const model::Run run = maker.finish();
  EXPECT_EQ(path_of(run, run.stacks.at(0)), "known;app+0x510;");
}

TEST(Model, KindsFromALaterVersionAreIgnored) {
  RunMaker maker;
  maker.process(10, "app");
  maker.sample("main;[odd];leaf", 1);
  maker.builder.batch().locations[1].kind = static_cast<format::LocationKind>(77);
  maker.sample("main", 2, 0, 2);
  maker.launch(1, "main", 0, 2);
  maker.span_value("dropped", 1);
  maker.builder.batch().tracks[1].kind = static_cast<format::TrackKind>(77);
  maker.launch(2, "main");
  maker.span_value("kept", 2);
  const model::Run run = maker.finish();
  const auto segment = run.segments.load(0);
  EXPECT_EQ(run.tracks.size(), 2);
  ASSERT_EQ(segment->samples.size(), 1);
  EXPECT_EQ(path_of(run, segment->samples[0].stack), "main;leaf;");
  ASSERT_EQ(segment->span_values.size(), 1);
  EXPECT_EQ(segment->span_values[0].span, 1);
  EXPECT_EQ(segment->span_values[0].value, 2);
}

TEST(Model, TimeCountsFromTheStartOrElseTheFirstEvent) {
  for (const bool has_start : {true, false}) {
    RunMaker maker;
    maker.builder.batch().facts = {{"start_unix_ns", has_start ? "1800000000000000000" : "unknown"}};
    maker.process(10, "app");
    maker.builder.batch().clock = {{"tsc", 1000, 1'800'000'000'000'000'100},
                                   {"tsc", 3000, 1'800'000'000'000'001'100}};
    maker.sample("main", 1, 1200);
    maker.sample("main", 1, 2200);
    const model::Run run = maker.finish();
    EXPECT_EQ(run.segments.load(0)->samples[1].ts, has_start ? 700 : 500);
    EXPECT_EQ(run.segments.infos()[0].times, (has_start ? TimeRange{200, 700} : TimeRange{0, 500}));
  }
}

TEST(Model, EachExecIsAProcessAndATracksLastNameCounts) {
  RunMaker maker;
  maker.process(10, "sh");
  maker.thread(10);
  maker.process(10, "app", 1);
  maker.thread(10);
  maker.flush();
  maker.builder.track({10, format::TrackKind::kThread, "renamed", 10});
  const model::Run run = maker.finish();
  ASSERT_EQ(run.tracks.size(), 4);
  EXPECT_EQ(run.process_of(1).name, "sh");
  EXPECT_EQ(run.tracks[3].parent, 2);
  EXPECT_EQ(run.tracks[3].name, "renamed");
}

TEST(Model, LinksDoNotDependOnWhatIsCached) {
  constexpr uint64_t kSegments = 20;
  RunMaker maker;
  maker.process(10, "app");
  for (uint64_t i = 0; i < kSegments; ++i) {
    maker.launch(1 + i, "main;f" + std::to_string(i));
    for (uint64_t cause = 0; cause < kSegments; ++cause) maker.gpu_work(1 + cause, "kernel", 1);
    maker.flush();
  }
  const model::Run run = maker.finish(1);
  for (size_t turn = 0; turn < 2 * kSegments; ++turn) {
    const auto segment = run.segments.load(turn * 7 % kSegments);
    for (uint64_t cause = 0; cause < kSegments; ++cause) {
      EXPECT_EQ(segment->spans[1 + cause].cause, 1 + cause * (kSegments + 1));
      EXPECT_EQ(path_of(run, segment->spans[1 + cause].stack), "main;f" + std::to_string(cause) + ";");
    }
  }
  EXPECT_GT(maker.batches_read_again, kSegments);
}

}  // namespace
}  // namespace wavelens::model
