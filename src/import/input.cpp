#include "import/input.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <vector>

#include "base/log.hpp"
#include "base/text.hpp"
#include "binary/cache.hpp"
#include "binary/draft_file.hpp"

namespace wavelens::importers {
namespace {

constexpr std::string_view kGzipMagic = "\x1F\x8B\x08";
constexpr int kGzipWindow = 16 + MAX_WBITS;

Fd open_input(const std::string& path) {
  if (Fd file = open_regular_file(path)) return file;
  const int error = errno;
  if (access(path.c_str(), R_OK) != 0) throw system_error("cannot open " + shell_quoted(path), error);
  throw Error(shell_quoted(path) + " is not a recording, and not a regular file",
              "Save what it gives to a file, and name that.");
}

}  // namespace

Input::Input(std::string file_path, bool was_named) : path(std::move(file_path)), is_named(was_named) {
  head = read_at(open_input(path).get(), 0, kHeadBytes);
  is_gzipped = head.starts_with(kGzipMagic);
  if (!is_gzipped) return;
  head.resize(kHeadBytes);
  try {
    head.resize(ByteStream(*this).read(head.data(), head.size()));
  } catch (const Damage&) {
    head.clear();
  }
}

struct ByteStream::State {
  std::string path;
  Fd file;
  uint64_t size = 0;
  Progress progress;
  uint64_t offset = 0;
  std::vector<char> stored;  // empty unless it is gzipped
  z_stream gzip{};
  bool is_between_members = false;
  const char* damage = nullptr;
};

ByteStream::ByteStream(const Input& input) {
  Fd file = open_input(input.path);
  const uint64_t size = file_size(file.get());
  state_.reset(
      new State{input.path, std::move(file), size, Progress(fmt::format("reading {}", input.name()))});
  if (!input.is_gzipped) return;
  state_->stored.resize(128 << 10);
  if (inflateInit2(&state_->gzip, kGzipWindow) != Z_OK) throw std::bad_alloc();
}

ByteStream::~ByteStream() {
  if (!state_->stored.empty()) inflateEnd(&state_->gzip);
}

size_t ByteStream::read(char* into, size_t size) {
  if (state_->stored.empty()) return read_stored(into, size);
  const size_t count = state_->damage == nullptr ? inflate_into(into, size) : 0;
  if (count == 0 && state_->damage != nullptr) throw Damage(state_->damage);
  return count;
}

size_t ByteStream::read_stored(char* into, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = ::read(state_->file.get(), into + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw system_error("cannot read " + shell_quoted(state_->path), errno);
    done += std::max<ssize_t>(count, 0);
  }
  state_->progress.update(state_->offset += done, state_->size);
  return done;
}

// A file may hold several members, and padding after the last.
size_t ByteStream::inflate_into(char* into, size_t size) {
  z_stream& gzip = state_->gzip;
  gzip.next_out = reinterpret_cast<Bytef*>(into);
  gzip.avail_out = static_cast<uInt>(size);
  while (gzip.avail_out != 0 && state_->damage == nullptr) {
    if (gzip.avail_in == 0) {
      gzip.next_in = reinterpret_cast<Bytef*>(state_->stored.data());
      gzip.avail_in = static_cast<uInt>(read_stored(state_->stored.data(), state_->stored.size()));
    }
    if (state_->is_between_members && (gzip.avail_in == 0 || *gzip.next_in == 0)) break;
    const int result = inflate(&gzip, Z_NO_FLUSH);
    state_->is_between_members = result == Z_STREAM_END;
    if (result == Z_STREAM_END) {
      inflateReset(&gzip);
    } else if (result != Z_OK) {
      state_->damage = result == Z_BUF_ERROR ? "is cut off" : "has damaged gzip data";
    }
  }
  return size - gzip.avail_out;
}

Content::Content(const Input& input) {
  if (!input.is_gzipped) {
    mapping_ = Mapping(open_input(input.path).get());
    return;
  }
  const binary::DraftFile draft = binary::DraftFile::on_disk(binary::cache_directory("imports"));
  IndexFile file(draft.fd());
  ByteStream stream(input);
  std::vector<char> piece(1 << 20);
  try {
    while (const size_t count = stream.read(piece.data(), piece.size())) {
      file.append(std::as_bytes(std::span(piece).first(count)));
      if (file.size() <= kMostUnpackedBytes) continue;
      throw Error(fmt::format("{} unpacks to more than {}", shell_quoted(input.path),
                              human_bytes(kMostUnpackedBytes)),
                  "Unpack it with gunzip first.");
    }
  } catch (const Damage&) {
    is_cut_off_ = true;
  }
  mapping_ = Mapping(draft.fd());
}

}  // namespace wavelens::importers
