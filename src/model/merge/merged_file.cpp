#include "model/merge/merged_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/index_file.hpp"
#include "binary/cache.hpp"
#include "binary/content_hash.hpp"
#include "binary/draft_file.hpp"
#include "binary/module_id.hpp"
#include "format/directory.hpp"

namespace wavelens::model::merge {
namespace {

constexpr const char* kFileName = "index";

// The file holds the blocks, the digest, the blocks' shelves and then this.
struct Trailer {
  Shelf digest;
  Shelf shelves;
  uint64_t fingerprint = 0;
};

Shelf shelve(IndexFile& file, std::string_view bytes) {
  return {file.append(std::as_bytes(std::span(bytes))), bytes.size(), binary::content_hash(bytes)};
}

std::optional<std::string> intact(int fd, const Shelf& shelf) {
  if (shelf.size > file_size(fd)) return std::nullopt;
  std::string bytes = read_at(fd, shelf.offset, shelf.size);
  return binary::content_hash(bytes) == shelf.hash ? std::optional(std::move(bytes)) : std::nullopt;
}

std::vector<Shelf> write_blocks(const Digest& digest, const Workspace& workspace, IndexFile& file) {
  std::vector<Shelf> shelves;
  for_each_block(workspace, digest, [&](uint64_t block, std::string_view bytes) {
    shelves.resize(block);
    shelves.push_back(shelve(file, bytes));
  });
  return shelves;
}

}  // namespace

MergedFile::MergedFile(const std::string& recording, const std::vector<Stream>& streams)
    : directory_(format::merged_directory(recording)) {
  Packer packer;
  packer(streams);
  streams_hash_ = binary::content_hash(packer.bytes);
}

uint64_t MergedFile::fingerprint() const {
  return streams_hash_ ^ binary::content_hash(binary::module_id(open_regular_file("/proc/self/exe").get()));
}

std::optional<Merged> MergedFile::load() const {
  Fd file = open_regular_file(directory_ + "/" + kFileName);
  if (!file || file_size(file.get()) < sizeof(Trailer)) return std::nullopt;
  const std::string end = read_at(file.get(), file_size(file.get()) - sizeof(Trailer), sizeof(Trailer));
  if (end.size() != sizeof(Trailer)) return std::nullopt;
  const auto trailer = Unpacker(end).next<Trailer>();
  if (trailer.fingerprint != fingerprint()) return std::nullopt;

  const std::optional<std::string> shelves = intact(file.get(), trailer.shelves);
  const std::optional<std::string> digest = intact(file.get(), trailer.digest);
  if (!shelves || !digest) return std::nullopt;
  auto blocks = Unpacker(*shelves).next<std::vector<Shelf>>();
  if (std::ranges::any_of(blocks,
                          [&](const Shelf& block) { return block.size != 0 && !intact(file.get(), block); }))
    return std::nullopt;
  return Merged{unpack_digest(*digest), std::make_shared<MatchBlocks>(std::move(file), std::move(blocks))};
}

std::shared_ptr<MatchBlocks> MergedFile::store(const Digest& digest, const Workspace& workspace) const {
  if (mkdir(directory_.c_str(), 0777) != 0 && errno != EEXIST)
    throw system_error("cannot create " + directory_, errno);
  binary::DraftFile draft = binary::DraftFile::on_disk(directory_);
  if (!draft.is_in(directory_)) throw system_error("cannot write to " + directory_, EACCES);
  fchmod(draft.fd(), 0644);  // the recording's own directory says who may read it

  IndexFile file(draft.fd());
  std::vector<Shelf> blocks = write_blocks(digest, workspace, file);
  Packer shelves;
  shelves(blocks);
  const Trailer trailer{shelve(file, pack_digest(digest)), shelve(file, shelves.bytes), fingerprint()};
  file.append(std::as_bytes(std::span(&trailer, 1)));
  if (const int error = draft.publish_unsynced(kFileName))
    throw system_error("cannot write to " + directory_, error);
  return std::make_shared<MatchBlocks>(Fd(fcntl(draft.fd(), F_DUPFD_CLOEXEC, 0)), std::move(blocks));
}

std::shared_ptr<MatchBlocks> hold_blocks(const Digest& digest, const Workspace& workspace) {
  constexpr size_t kMostEndsInMemory = 1'000'000;
  size_t ends = 0;
  for (const SegmentInfo& info : digest.segments) ends += info.end_count;
  if (ends == 0) return nullptr;
  Fd scratch = ends <= kMostEndsInMemory ? binary::memory_file() : scratch_file();
  IndexFile file(scratch.get());
  std::vector<Shelf> blocks = write_blocks(digest, workspace, file);
  return std::make_shared<MatchBlocks>(std::move(scratch), std::move(blocks));
}

}  // namespace wavelens::model::merge
