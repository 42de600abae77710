#include "binary/decompress.hpp"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <string>

#include "base/file.hpp"

namespace wavelens::binary {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr uint64_t kMaxXzMemory = 128 << 20;

// What one call of a decoder did.
struct Step {
  size_t consumed = 0;
  size_t produced = 0;
  bool is_complete = false;  // the stream may end here
  bool failed = false;
};

using Sink = std::function<bool(std::string_view)>;

bool pump(int fd, Range part, const Sink& sink, auto&& decode) {
  std::string output(kPieceBytes, '\0');
  bool is_complete = false;
  for (uint64_t done = 0; done < part.size; done += kPieceBytes) {
    const std::string piece =
        read_at(fd, part.start + done, std::min<uint64_t>(kPieceBytes, part.size - done));
    for (std::string_view input = piece;;) {
      const Step step = decode(input, output);
      if (step.failed || !sink(std::string_view(output).substr(0, step.produced))) return false;
      if (step.consumed == 0 && step.produced == 0) break;
      is_complete = step.is_complete;
      input.remove_prefix(step.consumed);
      if (input.empty() && (is_complete || step.produced < output.size())) break;
    }
  }
  return is_complete;
}

// zlib and liblzma describe their buffers alike.
template <class Stream>
Step run_stream(Stream& stream, std::string_view input, std::string& output, auto&& run) {
  stream.next_in = reinterpret_cast<const uint8_t*>(input.data());
  stream.avail_in = static_cast<unsigned>(input.size());
  stream.next_out = reinterpret_cast<uint8_t*>(output.data());
  stream.avail_out = static_cast<unsigned>(output.size());
  Step step = run();
  step.consumed = input.size() - stream.avail_in;
  step.produced = output.size() - stream.avail_out;
  return step;
}

bool unpack_zlib(int fd, Range part, const Sink& sink) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) return false;
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  return pump(fd, part, sink, [&](std::string_view input, std::string& output) {
    return run_stream(stream, input, output, [&] {
      const int status = inflate(&stream, Z_NO_FLUSH);
      return Step{.is_complete = status == Z_STREAM_END,
                  .failed = status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR};
    });
  });
}

bool unpack_xz(int fd, Range part, const Sink& sink) {
  lzma_stream stream{};
  if (lzma_stream_decoder(&stream, kMaxXzMemory, 0) != LZMA_OK) return false;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> owner(&stream, lzma_end);
  return pump(fd, part, sink, [&](std::string_view input, std::string& output) {
    return run_stream(stream, input, output, [&] {
      const lzma_ret status = lzma_code(&stream, LZMA_RUN);
      return Step{.is_complete = status == LZMA_STREAM_END,
                  .failed = status != LZMA_OK && status != LZMA_STREAM_END};
    });
  });
}

bool unpack_zstd(int fd, Range part, const Sink& sink) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return pump(fd, part, sink, [&](std::string_view input, std::string& output) {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context.get(), &out, &in);
    return Step{in.pos, out.pos, status == 0, ZSTD_isError(status) != 0};
  });
}

}  // namespace

bool decompress(int fd, Range part, Packing packing, const Sink& sink) {
  if (packing == Packing::kZlib) return unpack_zlib(fd, part, sink);
  if (packing == Packing::kZstd) return unpack_zstd(fd, part, sink);
  if (packing == Packing::kXz) return unpack_xz(fd, part, sink);
  return pump(fd, part, sink, [](std::string_view input, std::string& output) {
    return Step{input.size(), input.copy(output.data(), output.size()), true};
  });
}

}  // namespace wavelens::binary
