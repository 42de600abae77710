#include "model/recording.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "format/chunk_file.hpp"
#include "format/directory.hpp"
#include "model/run_builder.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::model {
namespace {

constexpr const char* kLossSource = "recording";
constexpr const char* kMakeOne = "Name a directory that 'wavelens record -- COMMAND' made.";
constexpr const char* kCopyAgain =
    "If this is a copy, copy the whole directory again. Otherwise record again.";

struct stat status_of(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return status;
}

// One file of a stream. It is opened anew for each reading, because a run may have more streams than we may
// have open files. Only a part is held open, as the recorder may delete it at any time.
struct StreamFile {
  std::string path;
  std::optional<format::ChunkReader> held;

  format::Batch read_again(uint64_t offset) const {
    const auto chunk = held ? held->read_at(offset) : format::ChunkReader(path).read_at(offset);
    std::optional<format::Batch> batch = chunk ? format::decode_batch(chunk->payload) : std::nullopt;
    if (!batch) throw Error(path + " changed while it was being read", "Run the command again.");
    return std::move(*batch);
  }
};

using Stream = std::vector<std::shared_ptr<StreamFile>>;

size_t descriptors_to_spare() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 2 : 0;
}

void add_sources(Run& run, const NamesByModule& names) {
  std::set<StringId> files;
  for (const Frame& frame : run.paths.frames) files.insert(frame.file);
  for (const StringId file : files) {
    for (const auto& [module, index] : names) {
      if (const format::SourceFile* source = index.source(run.strings[file]))
        run.sources.try_emplace(file, source->text);
    }
  }
}

class RecordingReader {
 public:
  RecordingReader(std::string path, const OpenOptions& options) : path_(std::move(path)), options_(options) {
    if (options.keeps_interpreter) builder_.keep_interpreter();
  }

  Run read() {
    read_streams();
    if (batch_count_ == 0) {
      if (open_error_ != 0)
        throw system_error("cannot read the files of " + shell_quoted(path_), open_error_);
      throw Error(shell_quoted(path_) + " holds nothing readable: its files are empty or damaged",
                  kCopyAgain);
    }
    if (!has_recorder_stream_) {
      add_loss(
          "the recorder's own stream is missing, and with it the command, the exit status and its losses",
          kCopyAgain);
    }
    check_what_is_missing();
    std::erase_if(hits_, [](const auto& entry) {
      const format::ModuleKind kind = entry.second.module.kind;
      return kind != format::ModuleKind::kElf && kind != format::ModuleKind::kJit &&
             kind != format::ModuleKind::kPython;
    });
    // Without the recorder's stream we cannot know that source was not forbidden.
    const bool keep_source =
        !builder_.fact(format::fact::kVersion).empty() && builder_.fact(format::fact::kKeepSource) != "0";
    const record::Sealed sealed = record::seal(path_, hits_, {.keep_source = keep_source});
    for (const format::Loss& loss : sealed.losses) builder_.add_loss(loss);
    Run run = builder_.finish(sealed.names);
    run.is_unfinished = is_unfinished_;
    if (options_.keeps_sources) add_sources(run, sealed.names);
    return run;
  }

 private:
  // Empty if it cannot be read. A part that has gone since the directory was listed is no damage.
  std::optional<format::ChunkReader> open_file(const std::string& path) {
    try {
      return format::ChunkReader(path);
    } catch (const Error&) {
      const int error = open_regular_file(path) ? EIO : errno;
      if (error == ENOENT && format::stream_of(path) != path) return std::nullopt;
      open_error_ = error;
      add_loss(fmt::format("{} cannot be read: {}", base_name(path), std::strerror(error)),
               "Make it a readable file, or copy the recording again.");
      return std::nullopt;
    }
  }

  std::map<std::string, Stream> find_streams() {
    std::map<std::string, Stream> streams;
    size_t spare = descriptors_to_spare();
    for (const std::string& path : format::stream_paths(path_)) {
      const auto file = std::make_shared<StreamFile>(StreamFile{path});
      const std::string stream = format::stream_of(path);
      if (stream != path && spare != 0) {
        --spare;
        if (!(file->held = open_file(path))) continue;
      }
      total_bytes_ += status_of(path).st_size;
      streams[stream].push_back(file);
    }
    return streams;
  }

  void read_streams() {
    const std::map<std::string, Stream> streams = find_streams();
    stream_count_ = streams.size();
    Progress progress("reading the recording");
    for (const auto& [name, files] : streams) {
      builder_.begin_stream();
      bool is_readable = false;
      bool is_closed = false;
      for (const std::shared_ptr<StreamFile>& file : files) {
        std::optional<format::ChunkReader> opened = file->held ? std::nullopt : open_file(file->path);
        std::optional<format::ChunkReader>& reader = file->held ? file->held : opened;
        is_readable |= reader.has_value();
        if (reader) is_closed |= read_chunks(*reader, file, progress);
      }
      if (!is_readable || is_closed) continue;
      is_unfinished_ = true;
      add_loss(
          "a stream is unfinished: the recorder was killed or is still running, or the file was cut short",
          "If it is still running, look again when it ends. If it was killed, at most the last second is "
          "missing.");
    }
  }

  // Returns whether the file ends its stream.
  bool read_chunks(format::ChunkReader& reader, const std::shared_ptr<StreamFile>& file, Progress& progress) {
    uint64_t malformed_chunks = 0;
    bool is_closed = false;
    while (const std::optional<format::ChunkReader::Chunk> chunk = reader.next()) {
      progress.update(done_bytes_ + chunk->offset, total_bytes_);
      const std::optional<format::Batch> batch = format::decode_batch(chunk->payload);
      if (!batch) {
        ++malformed_chunks;
        continue;
      }
      ++batch_count_;
      is_closed |= batch->is_last;
      has_recorder_stream_ |= batch->process.empty() && batch->tracks.empty();
      record::add_hits(hits_, *batch);
      builder_.add(*batch, [file, offset = chunk->offset] { return file->read_again(offset); },
                   {std::string(base_name(file->path)), chunk->offset});
    }
    done_bytes_ += reader.size();

    if (reader.damaged_places() != 0) {
      add_loss(fmt::format("{} of {} are damaged or cut short, and were skipped",
                           human_bytes(reader.damaged_bytes()), base_name(file->path)),
               kCopyAgain, reader.damaged_places());
    }
    if (malformed_chunks != 0) {
      add_loss(fmt::format("malformed chunks of {} were skipped", base_name(file->path)),
               "Record again. If it happens again, please report it.", malformed_chunks);
    }
    return is_closed;
  }

  std::optional<int64_t> number_fact(std::string_view key) const {
    const std::string_view text = builder_.fact(key);
    int64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
      return std::nullopt;
    return number;
  }

  // Where old parts were discarded, whole streams may have gone with them.
  void check_what_is_missing() {
    if (const std::optional<int64_t> until_ns = number_fact(format::kDiscardedUntilFact)) {
      return builder_.add_loss(
          {"keep-last",
           fmt::format("the first {} were discarded, as --keep-last asked", human_duration(*until_ns)),
           "To keep more, record with a longer --keep-last.", 1});
    }
    const int64_t missing = number_fact(format::fact::kProcessStreams).value_or(0) -
                            static_cast<int64_t>(stream_count_ - has_recorder_stream_);
    if (missing > 0) add_loss("the streams of some processes are missing", kCopyAgain, missing);
  }

  void add_loss(std::string reason, std::string remedy, uint64_t count = 1) {
    builder_.add_loss({kLossSource, std::move(reason), std::move(remedy), count});
  }

  std::string path_;
  OpenOptions options_;
  RunBuilder builder_;
  record::Hits hits_;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  uint64_t stream_count_ = 0;
  uint64_t batch_count_ = 0;
  bool has_recorder_stream_ = false;
  bool is_unfinished_ = false;
  int open_error_ = 0;
};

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
  return RecordingReader(path, options).read();
}

format::Batch read_batch(const std::string& recording, const ChunkPlace& place) {
  return StreamFile{fmt::format("{}/{}", recording, place.file)}.read_again(place.offset);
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
