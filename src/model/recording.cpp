#include "model/recording.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/effort.hpp"
#include "format/directory.hpp"
#include "model/job_facts.hpp"
#include "model/merge/merged_file.hpp"
#include "model/merge_recording.hpp"
#include "model/sources.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::model {
namespace {

using merge::kCopyAgain;
using merge::kRecordingLosses;

constexpr const char* kMakeOne = "Name a directory that 'wavelens record -- COMMAND' made.";

struct stat status_of(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return status;
}

// A file that could not be read may be readable next time, and an unfinished one longer.
bool is_worth_keeping(const Digest& digest, const std::vector<merge::Stream>& streams) {
  constexpr uint64_t kFewestBytes = 4 << 20;
  constexpr int64_t kManyCalls = 1'000'000;
  const auto has_rank = [](const format::Process& process) { return process.rank >= 0; };
  return merge::bytes_of(streams) >= kFewestBytes &&
         (std::ranges::any_of(digest.run.processes, has_rank) || (digest.run.call_count >= kManyCalls)) &&
         digest.open_error == 0 && std::ranges::none_of(digest.streams, &StreamDigest::is_unfinished);
}

merge::Merged merged_streams(const std::string& path, const std::vector<merge::Stream>& streams,
                             bool aligns_clocks) {
  constexpr size_t kMostThreadsUnasked = 16;  // a reader often runs on a login node
  const merge::MergedFile file(path, streams);
  if (std::optional<merge::Merged> kept = aligns_clocks ? file.load() : std::nullopt) {
    if (kept->digest.open_error == 0) return std::move(*kept);
  }
  merge::Workspace workspace({.threads = std::min(binary::available_cores(), kMostThreadsUnasked)}, "");
  merge::Merged merged{*merge::merge_streams(path, streams, workspace, aligns_clocks)};
  try {
    if (aligns_clocks && is_worth_keeping(merged.digest, streams))
      merged.matches = file.store(merged.digest, workspace);
  } catch (const Error&) {
    merged.matches = nullptr;  // a recording that cannot be written to is merged each time
  }
  if (!merged.matches) merged.matches = merge::hold_blocks(merged.digest, workspace);
  return merged;
}

// Where old parts were discarded, whole streams may have gone with them.
void check_what_is_missing(Digest& digest) {
  const auto recorders = std::ranges::count_if(digest.streams, &StreamDigest::is_recorders);
  if (recorders == 0) {
    digest.add_loss(
        {kRecordingLosses,
         "the recorder's own stream is missing, and with it the command, the exit status and its losses",
         kCopyAgain, 1});
  }
  if (const std::optional<int64_t> until_ns = digest.run.number_fact(format::kDiscardedUntilFact)) {
    return digest.add_loss(
        {"keep-last",
         fmt::format("the first {} were discarded, as --keep-last asked", human_duration(*until_ns)),
         "To keep more, record with a longer --keep-last.", 1});
  }
  const int64_t missing = saturating_sum(digest.run.number_fact(format::fact::kProcessStreams).value_or(0),
                                         recorders - std::ssize(digest.streams));
  if (missing <= 0) return;
  digest.add_loss({kRecordingLosses, "the streams of some processes are missing", kCopyAgain,
                   static_cast<uint64_t>(missing)});
}

void check_is_readable(const std::string& path, const Digest& digest) {
  if (digest.batch_count != 0) return;
  if (digest.open_error != 0)
    throw system_error("cannot read the files of " + shell_quoted(path), digest.open_error);
  throw Error(shell_quoted(path) + " holds nothing readable: its files are empty or damaged", kCopyAgain);
}

void settle(Digest& digest) {
  settle_facts(digest);
  check_what_is_missing(digest);
}

NamesByModule seal(const std::string& path, Digest& digest) {
  record::Hits hits = std::move(digest.hits);
  std::erase_if(hits, [](const auto& entry) {
    const format::ModuleKind kind = entry.second.module.kind;
    return kind != format::ModuleKind::kElf && kind != format::ModuleKind::kJit &&
           kind != format::ModuleKind::kPython && kind != format::ModuleKind::kGpuCode;
  });
  // Without the recorder's stream we cannot know that source was not forbidden.
  const bool keep_source =
      !digest.run.fact(format::fact::kVersion).empty() && digest.run.fact(format::fact::kKeepSource) != "0";
  record::Sealed sealed = record::seal(path, hits, {.keep_source = keep_source});
  for (const format::Loss& loss : sealed.losses) digest.add_loss(loss);
  return std::move(sealed.names);
}

void connect_segments(const std::string& path, const std::vector<merge::Stream>& streams, Digest& digest) {
  const auto recording = std::make_shared<std::string>(path);
  for (SegmentInfo& info : digest.segments) {
    const merge::Stream& files = streams[info.stream];
    const auto file = std::ranges::lower_bound(files, info.place.file, {}, &merge::StreamFile::name);
    info.read = [recording, place = info.place, held = file->held] {
      return merge::read_batch_again(*recording, place, held.get());
    };
  }
}

}  // namespace

void check_is_recording(const std::string& path) {
  if (access(path.c_str(), is_directory(path) ? R_OK | X_OK : F_OK) != 0) {
    throw system_error("cannot open " + shell_quoted(path), errno);
  }
  if (format::is_recording(path)) return;
  const std::string parent(directory_name(path));
  throw Error(
      shell_quoted(path) + " is not a recording",
      format::is_recording(parent) ? "Name the directory that holds it: " + shell_quoted(parent) : kMakeOne);
}

Run open_recording(const std::string& path, const OpenOptions& options) {
  check_is_recording(path);
  const std::vector<merge::Stream> streams = merge::find_streams(path);
  merge::Merged merged = merged_streams(path, streams, options.aligns_clocks);
  Digest& digest = merged.digest;
  check_is_readable(path, digest);
  settle(digest);
  NamesByModule names = seal(path, digest);
  connect_segments(path, streams, digest);

  FinishOptions finishing{.keeps_interpreter = options.keeps_interpreter};
  if (merged.matches) finishing.read_matches = std::bind_front(&merge::MatchBlocks::read, merged.matches);
  Run run = finish_run(std::move(digest), std::move(names), finishing);
  if (options.keeps_sources) add_sources(run, options.source_search);
  return run;
}

std::optional<Digest> merge_recording(const std::string& path, const merge::Crew& crew) {
  check_is_recording(path);
  std::vector<merge::Stream> streams;
  if (crew.is_leader()) streams = merge::find_streams(path);
  const merge::MergedFile file(path, streams);
  merge::Workspace workspace(crew, format::merged_directory(path));
  std::optional<Digest> digest = merge::merge_streams(path, std::move(streams), workspace, true);
  if (digest) {
    check_is_readable(path, *digest);
    file.store(*digest, workspace);
    settle(*digest);
    seal(path, *digest);
  }
  workspace.finish();
  return digest;
}

format::Batch read_batch(const std::string& recording, const ChunkPlace& place) {
  return merge::read_batch_again(recording, place);
}

// It goes by the streams' times and not the directory's, which changes when a reader seals.
std::string newest_recording(const std::string& directory) {
  std::string newest;
  int64_t newest_time = INT64_MIN;
  for (const std::string& name : list_directory(directory)) {
    for (const std::string& stream : format::stream_paths(fmt::format("{}/{}", directory, name))) {
      const int64_t time = to_ns(status_of(stream).st_mtim);
      if (time < newest_time) continue;
      newest = name;
      newest_time = time;
    }
  }
  if (!newest.empty()) return newest;
  if (format::is_recording(directory)) return ".";
  throw Error("there is no recording in this directory",
              "Name one, or make one with 'wavelens record -- COMMAND'.");
}

}  // namespace wavelens::model
