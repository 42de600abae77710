#include "record/seal/seal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "base/file.hpp"
#include "binary/fixture.hpp"
#include "binary/module_id.hpp"
#include "record/seal/isolated.hpp"

namespace wavelens::record {
namespace {

class Seal : public WithTools {
 protected:
  void SetUp() override {
    shell("mkdir recording; gcc -O2 -g inlines.c -o program");
    main_ = address_of("main", "program");
    id_ = binary::module_id(open_regular_file(scratch_ / "program").get());
  }

  Sealed seal_at(std::initializer_list<uint64_t> addresses, SealOptions options = {}, int fd = -1) {
    Hits hits;
    ModuleHits& module = hits[id_] = {{id_, kind_, scratch_ / "program"}, fd};
    for (const uint64_t address : addresses) module.addresses[address] = 100;
    return seal(scratch_ / "recording", hits, options);
  }

  std::string describe(const Sealed& sealed, uint64_t address) const {
    const auto frames = sealed.names.at(id_).frames_at(address);
    return frames.empty() ? "" : fmt::format("{} {}", frames[0].function, base_name(frames[0].file));
  }

  static std::string reasons(const Sealed& sealed) {
    std::string text;
    for (const format::Loss& loss : sealed.losses) text += loss.reason + "\n";
    return text;
  }

  uint64_t main_ = 0;
  std::string id_;
  format::ModuleKind kind_ = format::ModuleKind::kElf;
};

TEST_F(Seal, KeepsNamesSourceAndCodeWhenTheBinaryGoes) {
  seal_at({main_});
  const std::string source = shell("cat inlines.c; rm program inlines.c");
  const std::string size = shell("cat recording/names/* | wc -c");
  const Sealed sealed = seal_at({main_, main_ + 1});
  const format::NameIndex& index = sealed.names.at(id_);
  EXPECT_EQ(describe(sealed, main_), "main inlines.c");
  EXPECT_EQ(index.function_at(main_ + 1), "main");
  ASSERT_NE(index.source(index.frames_at(main_)[0].file), nullptr);
  EXPECT_EQ(index.source(index.frames_at(main_)[0].file)->text, source);
  EXPECT_NE(index.code_starting_at(main_), nullptr);
  EXPECT_EQ(reasons(sealed), "");
  EXPECT_EQ(shell("cat recording/names/* | wc -c"), size);
}

TEST_F(Seal, BackgroundSealingsAddUp) {
  seal_at({main_}, {.in_background = true});
  seal_at({main_, main_ + 1}, {.in_background = true});
  shell("rm program");
  const Sealed sealed = seal_at({main_, main_ + 1});
  EXPECT_EQ(describe(sealed, main_), "main inlines.c");
  EXPECT_EQ(describe(sealed, main_ + 1), "main inlines.c");
}

TEST_F(Seal, LeavesOutSourceThatIsUnwantedOrNewer) {
  const auto has_source = [&](SealOptions options) {
    shell("rm -rf recording/names");
    const Sealed sealed = seal_at({main_}, options);
    return sealed.names.at(id_).source(sealed.names.at(id_).frames_at(main_)[0].file) != nullptr;
  };
  EXPECT_TRUE(has_source({}));
  EXPECT_FALSE(has_source({.keep_source = false}));
  shell("touch -d tomorrow inlines.c");
  EXPECT_FALSE(has_source({}));
}

TEST_F(Seal, AChangedOrMissingBinaryGivesALossAndNoNames) {
  const Fd held = open_regular_file(scratch_ / "program");
  shell("rm program");
  EXPECT_NE(reasons(seal_at({main_})).find("program is gone"), std::string::npos);
  shell("gcc -O1 -g inlines.c -o program");
  const Sealed changed = seal_at({main_});
  EXPECT_NE(reasons(changed).find("program has changed"), std::string::npos);
  EXPECT_EQ(describe(changed, main_), "");
  EXPECT_EQ(describe(seal_at({main_}, {}, held.get()), main_), "main inlines.c");
}

TEST_F(Seal, NamesAreCompleteWhereTheyCannotBeStored) {
  shell("touch recording/names");
  const Sealed sealed = seal_at({main_});
  EXPECT_EQ(describe(sealed, main_), "main inlines.c");
  EXPECT_NE(reasons(sealed).find("could not be stored"), std::string::npos);
}

TEST_F(Seal, DamagedNamesAreFoundAgain) {
  seal_at({main_});
  shell("truncate -s -9 recording/names/*");
  const Sealed sealed = seal_at({main_});
  EXPECT_EQ(describe(sealed, main_), "main inlines.c");
  EXPECT_NE(reasons(sealed).find("damaged"), std::string::npos);
}

TEST_F(Seal, DebugFilesThatArriveLaterImproveEarlierNames) {
  shell(
      "objcopy --only-keep-debug program later; cp later program.debug; strip program; "
      "objcopy --add-gnu-debuglink=program.debug program; rm program.debug");
  EXPECT_EQ(describe(seal_at({main_}), main_), fmt::format("program+{:#x} ", main_));
  shell("mv later program.debug");
  EXPECT_EQ(describe(seal_at({main_ + 1}), main_), "main inlines.c");
}

TEST_F(Seal, GeneratedCodeIsNamedOnceItsEntryAppears) {
  kind_ = format::ModuleKind::kJit;
  shell("rm program");
  EXPECT_NE(seal_at({0x10}).losses.at(0).remedy.find("perf map"), std::string::npos);
  shell("echo '10 1 first' > program");
  EXPECT_EQ(seal_at({0x10, 0x20}).losses.at(0).count, 1);
  shell("echo '20 1 second' >> program");
  const Sealed sealed = seal_at({0x10, 0x20});
  EXPECT_EQ(describe(sealed, 0x10) + describe(sealed, 0x20), "first second ");
  EXPECT_EQ(reasons(sealed), "");
}

TEST_F(Seal, SurvivesDamageAnywhereInABinary) {
  const std::string intact = *read_file(scratch_ / "program");
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    std::string bytes = intact.substr(0, round % 10 == 0 ? random() % intact.size() + 1 : intact.size());
    for (int i = 0; i < 40; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    FILE* file = std::tmpfile();
    ASSERT_EQ(write_all(fileno(file), bytes), 0);
    id_ = std::to_string(round);
    const Sealed sealed = seal_at({main_, main_ + 40}, {}, fileno(file));
    EXPECT_TRUE(!describe(sealed, main_).empty() || !sealed.losses.empty()) << round;
    std::fclose(file);
  }
}

TEST(Isolated, ACrashOrAHangCostsOnlyItsOwnResult) {
  std::map<std::string, std::optional<std::string>> results;
  const auto job = [&](const std::string& label, std::function<std::string(const Heartbeat&)> run) {
    return IsolatedJob{label, std::move(run), [&results, label](std::optional<std::string> result) {
                         results[label] = std::move(result);
                       }};
  };
  const auto slow = [](const Heartbeat& heartbeat) {
    for (int i = 0; i < 4; ++i) {
      usleep(120'000);
      heartbeat(i, 4);
    }
    return std::string(1 << 20, '\xFF');
  };
  run_isolated({job("crash", [](const Heartbeat&) { return std::to_string(raise(SIGSEGV)); }),
                job("hang", [](const Heartbeat&) { return std::to_string(pause()); }), job("slow", slow)},
               {.processes = 2, .patience_ns = 400 * kMillisecond});
  EXPECT_EQ(results.at("crash"), std::nullopt);
  EXPECT_EQ(results.at("hang"), std::nullopt);
  EXPECT_TRUE(results.at("slow") == std::string(1 << 20, '\xFF'));
}

}  // namespace
}  // namespace wavelens::record
