#include "server/index_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <climits>
#include <cstdlib>

#include "analysis/timeline/build.hpp"
#include "base/clock.hpp"
#include "binary/cache.hpp"
#include "binary/content_hash.hpp"
#include "binary/draft_file.hpp"
#include "format/directory.hpp"
#include "model/run_archive.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::server {
namespace {

namespace timeline = analysis::timeline;

constexpr std::string_view kFolder = "index";
constexpr uint64_t kFewestKeptRows = 100'000;
constexpr uint64_t kUsualBytesPerRow = 40;

// The file holds the timeline's strips and the run's shelves, then the head, which is all that is read into
// memory, and then this.
struct Trailer {
  uint64_t head_offset = 0;
  uint64_t head_hash = 0;
  uint64_t fingerprint = 0;
};

uint64_t fingerprint_of(const std::vector<std::string>& paths) {
  model::Packer packer;
  for (const std::string& path : paths) {
    struct stat status {};
    stat(path.c_str(), &status);
    packer(base_name(path), status.st_ino, status.st_size, to_ns(status.st_mtim), to_ns(status.st_ctim));
  }
  return binary::content_hash(packer.bytes);
}

// A newer index of the same recording takes the place of the older.
std::string index_name(const std::string& recording, const model::OpenOptions& options) {
  char resolved[PATH_MAX];
  const auto& [keeps_interpreter, keeps_sources, aligns_clocks, source_search] = options;
  model::Packer packer;
  packer(std::string(realpath(recording.c_str(), resolved) == nullptr ? recording : resolved),
         keeps_interpreter, keeps_sources, aligns_clocks);
  return fmt::format("{:016x}", binary::content_hash(packer.bytes));
}

// What the time to open it goes by.
uint64_t row_count(const model::Run& run) {
  uint64_t count = run.paths.nodes.size();
  for (const model::SegmentInfo& info : run.segments.infos())
    count += info.sample_count + info.span_count + info.counter_count;
  return count;
}

void append_head(const Snapshot& snapshot, const timeline::Contents& contents, uint64_t fingerprint,
                 IndexFile& file) {
  model::Packer packer;
  model::pack_run(snapshot.run, packer,
                  [&](std::string_view bytes) { return file.append(std::as_bytes(std::span(bytes))); });
  packer(snapshot.stored_answers, contents);
  packer(Trailer{file.size(), binary::content_hash(packer.bytes), fingerprint});
  file.append(std::as_bytes(std::span(packer.bytes)));
}

std::optional<std::string_view> intact_head(std::string_view file, uint64_t fingerprint) {
  if (file.size() < sizeof(Trailer)) return std::nullopt;
  const size_t head_end = file.size() - sizeof(Trailer);
  const auto trailer = model::Unpacker(file.substr(head_end)).next<Trailer>();
  if (trailer.fingerprint != fingerprint || trailer.head_offset > head_end) return std::nullopt;
  const std::string_view head = file.substr(trailer.head_offset, head_end - trailer.head_offset);
  return binary::content_hash(head) == trailer.head_hash ? std::optional(head) : std::nullopt;
}

model::RunSources sources_of(const std::string& recording, Fd index) {
  return {[recording](const model::ChunkPlace& place) { return model::read_batch(recording, place); },
          [file = std::make_shared<Fd>(std::move(index))](const model::Shelf& shelf) {
            std::string bytes = read_at(file->get(), shelf.offset, shelf.size);
            if (binary::content_hash(bytes) != shelf.hash) timeline::refuse_damaged_index();
            return bytes;
          },
          [recording](const format::Batch& addresses) {
            record::Hits hits;
            record::add_hits(hits, addresses);
            return record::seal(recording, hits, {.keep_source = false}).names;
          }};
}

}  // namespace

IndexCache::IndexCache(std::string recording, const model::OpenOptions& options)
    : recording_(std::move(recording)),
      streams_(fingerprint_of(format::stream_paths(recording_))),
      name_(index_name(recording_, options)) {}

// Names are looked at anew each time, because reading a recording may add to them.
uint64_t IndexCache::fingerprint() const {
  std::vector<std::string> paths = format::names_paths(recording_);
  paths.emplace_back("/proc/self/exe");
  return streams_ ^ fingerprint_of(paths);
}

bool IndexCache::load(Snapshot& snapshot) const {
  const std::string directory = binary::cache_directory(kFolder);
  Fd file = directory.empty() ? Fd() : open_regular_file(fmt::format("{}/{}", directory, name_));
  if (!file) return false;
  Mapping mapping(file.get());
  const std::optional<std::string_view> head = intact_head(mapping.bytes(), fingerprint());
  if (!head) return false;
  futimens(file.get(), nullptr);
  model::Unpacker unpacker(*head);
  snapshot.run = model::unpack_run(unpacker, sources_of(recording_, std::move(file)));
  timeline::Contents contents;
  unpacker(snapshot.stored_answers, contents);
  snapshot.timeline = {std::move(contents), std::move(mapping)};
  return true;
}

void IndexCache::build(Snapshot& snapshot) const {
  const uint64_t rows = row_count(snapshot.run);
  const bool is_small = rows < kFewestKeptRows;
  const std::string directory = is_small ? "" : binary::cache_directory(kFolder);
  const auto new_file = [&] {
    return is_small ? binary::DraftFile::in_memory() : binary::DraftFile::on_disk(directory);
  };
  binary::DraftFile draft = new_file();
  const bool is_kept = !snapshot.run.is_unfinished && draft.is_in(directory);
  if (is_kept) binary::make_room(directory, rows * kUsualBytesPerRow, kMaxIndexCacheBytes);

  IndexFile file(draft.fd());
  timeline::Contents contents;
  {
    const binary::DraftFile spilled = new_file();
    IndexFile spill(spilled.fd());
    contents = timeline::build_timeline(snapshot.run, file, spill);
  }
  if (is_kept) {
    append_head(snapshot, contents, fingerprint(), file);
    draft.publish(name_);
  }
  snapshot.timeline = {std::move(contents), Mapping(draft.fd())};
}

}  // namespace wavelens::server
