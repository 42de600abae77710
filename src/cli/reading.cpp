#include "cli/reading.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "analysis/render/wording.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "format/directory.hpp"
#include "import/import.hpp"

namespace wavelens::cli {
namespace {

constexpr size_t kNarrowestTerminal = 20;
constexpr size_t kWidestTerminal = 100'000;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// As they were typed, and not joined: each must match some rank of the recording.
std::vector<model::Range<int64_t>> rank_entries_from(const Arguments& arguments) {
  std::vector<model::Range<int64_t>> entries;
  if (ranks_from(arguments, "rank").empty()) return entries;
  for (const std::string& list : arguments.values("rank")) {
    for (const std::string_view entry : split(list, ',')) {
      for (const auto [low, high] : parse_rank_list(entry).value_or(RankList()))
        entries.push_back({low, high});
    }
  }
  return entries;
}

model::SourceSearch source_search_from(const Arguments& arguments) {
  model::SourceSearch search{.directories = arguments.values("source-dir")};
  for (const std::string& directory : search.directories) {
    if (!is_directory(directory))
      throw UsageError(shell_quoted(directory) + " is not a directory",
                       "Give --source-dir one that holds the source.");
  }
  for (const std::string& pair : arguments.values("source-map")) {
    const size_t sign = pair.find('=');
    if (sign == 0 || sign == std::string::npos || sign + 1 == pair.size())
      throw UsageError(fmt::format("--source-map cannot be '{}'", pair),
                       "Give OLD=NEW, as in /build/src=/home/me/src.");
    search.prefixes.emplace_back(pair.substr(0, sign), pair.substr(sign + 1));
  }
  return search;
}

}  // namespace

RankList ranks_from(const Arguments& arguments, const std::string& option) {
  std::string all;
  for (const std::string& list : arguments.values(option)) {
    if (!parse_rank_list(list)) {
      throw UsageError(fmt::format("{} cannot be '{}'", arguments.spelling(option), list),
                       "Give ranks and rising ranges of them, as in 0,4-7.");
    }
    all += (all.empty() ? "" : ",") + list;
  }
  return parse_rank_list(all).value_or(RankList{});
}

std::string recording_path(const std::optional<std::string>& given) {
  if (given) return *given;
  std::string newest = model::newest_recording(".");
  tell("reading " + shell_quoted(newest));
  return newest;
}

Source source_from(const std::vector<std::string>& operands, bool shows_notes) {
  const std::string first = operands.empty() ? recording_path(std::nullopt) : operands[0];
  if (format::is_recording(first)) {
    if (operands.size() <= 1) return {first, first};
    throw UsageError(fmt::format("did not expect '{}' after a recording", operands[1]),
                     "Name it alone. Only other tools' files can be opened together.");
  }
  prepare_to_read();
  importers::Imported imported = importers::import_files(operands);
  for (const std::string& note : imported.notes) {
    if (!shows_notes) tell(note);
  }
  return {std::move(imported.recording), operands.size() == 1 ? first : "REC", std::move(imported.files)};
}

void prepare_to_read() {
  // Sealing and our output must meet a file size limit as an error that can be explained.
  std::signal(SIGXFSZ, SIG_IGN);
  // Each segment's tables are freed just before the next one's are made. Handing that memory back to the
  // kernel in between would cost a page fault for every page of every segment.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

model::OpenOptions open_options(const Arguments& arguments) {
  return {.keeps_interpreter = arguments.has("python-internals"),
          .aligns_clocks = !arguments.has("no-align"),
          .source_search = source_search_from(arguments)};
}

model::Run open_run(const std::string& path, const Arguments& arguments) {
  prepare_to_read();
  return model::open_recording(path, open_options(arguments));
}

void tell_losses(const model::Run& run) {
  constexpr size_t kMostTold = 10;
  const std::vector<format::Loss> losses = run.notable_losses();
  for (size_t i = 0; i < std::min(losses.size(), kMostTold); ++i) {
    tell("not measured: " + analysis::render::loss_text(losses[i]), losses[i].remedy);
  }
  if (losses.size() > kMostTold) {
    tell("not measured: " + counted(losses.size() - kMostTold, "more loss", "more losses"),
         "The SQL table 'losses' has them all.");
  }
}

Option format_option() {
  return {"format", 0, "FORMAT", "How to write the result (default: text)", {"text", "csv", "json"}};
}

Option metric_option() {
  return {
      "metric", 0, "METRIC",
      "What to measure: cpu_time (default), wait_time,\ngpu_time, alloc_bytes, an event's name and others"};
}

Option python_internals_option() {
  return {"python-internals", 0, "", "Show the native frames of Python's interpreter too"};
}

Option no_align_option() {
  return {"no-align", 0, "", "Leave the times of each rank on its own clock"};
}

std::vector<Option> source_options() {
  return {{"source-dir", 0, "DIR", "Look here for source that the recording lacks\n(repeatable)", {}, true},
          {"source-map",
           0,
           "OLD=NEW",
           "Look for it with NEW in place of OLD at the start\nof its path (repeatable)",
           {},
           true}};
}

std::vector<Option> filter_options() {
  return {
      {"rank", 0, "RANKS", "Only these ranks, as in 0,4-7 (repeatable)", {}, true},
      {"process", 0, "PID|NAME", "Only this process (repeatable)", {}, true},
      {"thread", 0, "TID|NAME", "Only this thread or GPU queue (repeatable)", {}, true},
      {"name",
       0,
       "TEXT",
       "Only call paths with a function or kernel whose\nname contains TEXT (repeatable)",
       {},
       true},
      {"from", 0, "SECONDS", "Only from this time on, counted from the start"},
      {"to", 0, "SECONDS", "Only before this time"},
  };
}

analysis::Filter filter_from(const Arguments& arguments) {
  analysis::Filter filter{arguments.values("process"), arguments.values("thread"), arguments.values("name")};
  filter.ranks = rank_entries_from(arguments);
  if (const std::optional<int64_t> from = arguments.duration_ns("from", 0)) filter.time.low = *from;
  if (const std::optional<int64_t> to = arguments.duration_ns("to", 0)) filter.time.high = *to - 1;
  if (filter.time.empty()) {
    throw UsageError("--to must be later than --from", "Both are seconds since the recording began.");
  }
  return filter;
}

analysis::render::Style style_of(int fd, size_t width_in_a_pipe) {
  long columns = std::strtol(std::string(environment("COLUMNS")).c_str(), nullptr, 10);
  winsize size{};
  if (columns <= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0) columns = size.ws_col;
  const bool knows_bold = !environment("TERM").empty() && environment("TERM") != "dumb";
  return {columns <= 0 ? width_in_a_pipe : std::clamp<size_t>(columns, kNarrowestTerminal, kWidestTerminal),
          isatty(fd) != 0 && knows_bold && environment("NO_COLOR").empty()};
}

}  // namespace wavelens::cli
