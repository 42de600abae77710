#include "import/perfetto/packets.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <protozero/varint.hpp>

#include "base/text.hpp"
#include "import/perfetto/schema.hpp"
#include "import/perfetto/wire.hpp"

namespace wavelens::importers::pftrace {
namespace {

namespace packet = perfetto::packet;

constexpr char kPacketTag = perfetto::kTracePacket << 3 | 2;
constexpr size_t kLongestHeader = 1 + protozero::max_varint_length;
constexpr size_t kPieceBytes = 256 << 10;

struct Header {
  size_t size = 0;
  uint64_t packet_size = 0;
};

std::optional<Header> header_of(std::string_view bytes) {
  if (!bytes.starts_with(kPacketTag)) return std::nullopt;
  const char* next = bytes.data() + 1;
  try {
    const uint64_t size = protozero::decode_varint(&next, bytes.data() + bytes.size());
    return Header{static_cast<size_t>(next - bytes.data()), size};
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

bool is_typical(const Field& field) {
  if (!field.has_bytes) return field.number == packet::kSequenceId || field.number == packet::kTimestamp;
  return field.number == packet::kTrackDescriptor || field.number == packet::kClockSnapshot ||
         field.number == packet::kZlibPackets || field.number == packet::kZstdPackets;
}

// It reads to the end, since much text starts as a packet might.
bool is_typical_packet(std::string_view message) {
  bool has_typical_field = false;
  for (const Field& field : Fields(message)) has_typical_field |= is_typical(field);
  return has_typical_field;
}

// `fill` gets the free part of the result, and returns whether there is more to come.
std::string unpack(const auto& fill) {
  std::string result;
  for (bool has_more = true; has_more;) {
    if (result.size() >= kMostUnpackedBytes) throw Malformed();
    const size_t done = result.size();
    size_t free = std::max<size_t>(done, 4096);
    result.resize(done + free);
    has_more = fill(result.data() + done, free);
    result.resize(result.size() - free);
  }
  return result;
}

}  // namespace

bool starts_with_packets(std::string_view head) {
  constexpr int kPacketsLookedAt = 4;
  constexpr std::string_view kZlibTag = "\x92\x03";
  constexpr std::string_view kZstdTag = "\xAA\x08";
  bool has_typical_field = false;
  for (int i = 0; i < kPacketsLookedAt; ++i) {
    const std::optional<Header> header = header_of(head);
    if (!header) return has_typical_field && (i > 1 || head.size() < kLongestHeader);
    head.remove_prefix(header->size);
    if (header->packet_size > head.size())
      return has_typical_field || head.starts_with(kZlibTag) || head.starts_with(kZstdTag);
    try {
      has_typical_field |= is_typical_packet(head.substr(0, header->packet_size));
    } catch (const Malformed&) {
      return has_typical_field;
    }
    head.remove_prefix(header->packet_size);
  }
  return has_typical_field;
}

// The buffer grows only as bytes arrive, so a size that lies costs nothing.
bool PacketReader::fill(size_t size) {
  while (buffer_.size() - used_ < size) {
    buffer_.erase(0, used_);
    buffer_offset_ += std::exchange(used_, 0);
    const size_t held = buffer_.size();
    buffer_.resize(held + kPieceBytes);
    buffer_.resize(held + stream_.read(buffer_.data() + held, kPieceBytes));
    if (buffer_.size() == held) return false;
  }
  return true;
}

std::optional<std::string_view> PacketReader::next() {
  // Omnitrace leaves a zero byte where it joins the parts of a trace.
  while (fill(1) && buffer_[used_] == '\0') ++used_;
  if (used_ == buffer_.size()) return std::nullopt;
  const uint64_t offset = buffer_offset_ + used_;
  const auto cut_off = [&] { return Damage(fmt::format("is cut off in the packet at byte {}", offset)); };

  std::optional<Header> header;
  while (!(header = header_of(std::string_view(buffer_).substr(used_)))) {
    const size_t held = buffer_.size() - used_;
    if (buffer_[used_] != kPacketTag || held >= kLongestHeader)
      throw Damage(fmt::format("is damaged at byte {}", offset));
    if (!fill(held + 1)) throw cut_off();
  }
  if (header->packet_size > kMostPacketBytes) {
    throw Damage(
        fmt::format("has a packet of more than {} at byte {}", human_bytes(kMostPacketBytes), offset));
  }
  if (!fill(header->size + header->packet_size)) throw cut_off();
  used_ += header->size + header->packet_size;
  return std::string_view(buffer_).substr(used_ - header->packet_size, header->packet_size);
}

std::string unpack_zlib(std::string_view packed) {
  constexpr int kWithEitherHeader = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, kWithEitherHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  return unpack([&](char* into, size_t& free) {
    stream.next_out = reinterpret_cast<Bytef*>(into);
    stream.avail_out = static_cast<uInt>(free);
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) throw Malformed();
    free = stream.avail_out;
    if (result == Z_OK && free != 0) throw Malformed();
    return result == Z_OK;
  });
}

std::string unpack_zstd(std::string_view packed) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  return unpack([&](char* into, size_t& free) {
    ZSTD_outBuffer output{into, free, 0};
    const size_t missing = ZSTD_decompressStream(context.get(), &output, &input);
    free -= output.pos;
    if (ZSTD_isError(missing) != 0 || (missing != 0 && free != 0)) throw Malformed();
    return missing != 0;
  });
}

}  // namespace wavelens::importers::pftrace
