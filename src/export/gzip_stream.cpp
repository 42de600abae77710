#include "export/gzip_stream.hpp"

#include <zlib.h>

#include <new>

namespace wavelens::exporters {
namespace {

constexpr size_t kPieceBytes = 64 << 10;

}  // namespace

GzipStream::GzipStream(const analysis::Sink& sink) : sink_(sink), stream_(std::make_unique<z_stream>()) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  if (deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

GzipStream::~GzipStream() {
  deflateEnd(stream_.get());
}

void GzipStream::write(std::string_view bytes) {
  waiting_ += bytes;
  if (waiting_.size() >= kPieceBytes) compress(Z_NO_FLUSH);
}

void GzipStream::finish() {
  compress(Z_FINISH);
}

void GzipStream::compress(int flush) {
  stream_->next_in = reinterpret_cast<Bytef*>(waiting_.data());
  stream_->avail_in = static_cast<uInt>(waiting_.size());
  std::string packed(kPieceBytes, '\0');
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(packed.data());
    stream_->avail_out = kPieceBytes;
    deflate(stream_.get(), flush);
    sink_({packed.data(), kPieceBytes - stream_->avail_out});
  } while (stream_->avail_out == 0);
  waiting_.clear();
}

}  // namespace wavelens::exporters
