#include "model/merge/streams.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "format/directory.hpp"

namespace wavelens::model::merge {
namespace {

size_t descriptors_to_spare() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 2 : 0;
}

// Null, with errno set, if it cannot be read.
std::shared_ptr<format::ChunkReader> open_file(const std::string& path) {
  try {
    return std::make_shared<format::ChunkReader>(path);
  } catch (const Error&) {
    if (open_regular_file(path)) errno = EIO;
    return nullptr;
  }
}

void add_loss(RunBuilder& builder, std::string reason, std::string remedy, uint64_t count = 1) {
  builder.digest().add_loss({kRecordingLosses, std::move(reason), std::move(remedy), count});
}

// Returns whether the file ends its stream.
bool read_chunks(format::ChunkReader& reader, const StreamFile& file, RunBuilder& builder,
                 const StreamObserver& observer) {
  uint64_t malformed_chunks = 0;
  uint64_t done = 0;
  bool is_closed = false;
  while (const std::optional<format::ChunkReader::Chunk> chunk = reader.next()) {
    observer.on_progress(chunk->offset - std::exchange(done, chunk->offset));
    const std::optional<format::Batch> batch = format::decode_batch(chunk->payload);
    if (!batch) {
      ++malformed_chunks;
      continue;
    }
    is_closed |= batch->is_last;
    if (const std::optional<Segment> segment = builder.add(*batch, {file.name, chunk->offset}))
      observer.on_segment(*segment);
  }
  observer.on_progress(reader.size() - done);

  if (reader.damaged_places() != 0) {
    add_loss(builder,
             fmt::format("{} of {} are damaged or cut short, and were skipped",
                         human_bytes(reader.damaged_bytes()), file.name),
             kCopyAgain, reader.damaged_places());
  }
  if (malformed_chunks != 0) {
    add_loss(builder, fmt::format("malformed chunks of {} were skipped", file.name),
             "Record again. If it happens again, please report it.", malformed_chunks);
  }
  return is_closed;
}

}  // namespace

std::vector<Stream> find_streams(const std::string& recording) {
  std::map<std::string, Stream> by_name;
  size_t spare = descriptors_to_spare();
  for (const std::string& path : format::stream_paths(recording)) {
    struct stat status {};
    stat(path.c_str(), &status);
    StreamFile file{std::string(base_name(path)), static_cast<uint64_t>(status.st_size),
                    to_ns(status.st_mtim)};
    const std::string stream = format::stream_of(path);
    if (stream != path && spare != 0) {
      --spare;
      file.held = open_file(path);
    }
    by_name[stream].push_back(std::move(file));
  }
  std::vector<Stream> streams;
  streams.reserve(by_name.size());
  for (auto& [name, files] : by_name) streams.push_back(std::move(files));
  return streams;
}

uint64_t bytes_of(std::span<const Stream> streams) {
  uint64_t bytes = 0;
  for (const Stream& stream : streams) {
    for (const StreamFile& file : stream) bytes += file.size;
  }
  return bytes;
}

void read_stream(const std::string& recording, const Stream& stream, RunBuilder& builder,
                 const StreamObserver& observer) {
  builder.begin_stream();
  bool is_readable = false;
  bool is_closed = false;
  for (const StreamFile& file : stream) {
    const std::string path = fmt::format("{}/{}", recording, file.name);
    const std::shared_ptr<format::ChunkReader> reader = file.held ? file.held : open_file(path);
    const int error = errno;
    is_readable |= reader != nullptr;
    if (reader) is_closed |= read_chunks(*reader, file, builder, observer);
    // A part that has gone since the directory was listed is no damage.
    if (reader || (error == ENOENT && format::stream_of(path) != path)) continue;
    builder.digest().open_error = error;
    add_loss(builder, fmt::format("{} cannot be read: {}", file.name, std::strerror(error)),
             "Make it a readable file, or copy the recording again.");
  }
  if (!is_readable || is_closed) return;
  builder.digest().streams.back().is_unfinished = true;
  add_loss(builder,
           "a stream is unfinished: the recorder was killed or is still running, or the file was cut short",
           "If it is still running, look again when it ends. If it was killed, at most the last second is "
           "missing.");
}

format::Batch read_batch_again(const std::string& recording, const ChunkPlace& place,
                               const format::ChunkReader* held) {
  const std::string path = fmt::format("{}/{}", recording, place.file);
  const auto chunk =
      held != nullptr ? held->read_at(place.offset) : format::ChunkReader(path).read_at(place.offset);
  std::optional<format::Batch> batch = chunk ? format::decode_batch(chunk->payload) : std::nullopt;
  if (!batch) throw Error(path + " changed while it was being read", "Run the command again.");
  return std::move(*batch);
}

}  // namespace wavelens::model::merge
