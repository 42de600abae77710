#include "model/merge/coders.hpp"

namespace wavelens::model::merge {
namespace {

using format::columns::take_varint;

constexpr uint64_t kMatchKinds = 4;
enum EndBits : uint8_t { kRoles = 8, kFlows = 4, kRoot = 1, kUnfinished = 2, kOnDevice = 4, kEnqueues = 8 };

// One append for all is much faster than one for each byte.
template <size_t kCount>
void put_numbers(const uint64_t (&numbers)[kCount], std::string& bytes) {
  char buffer[format::columns::kLongestVarint * kCount];
  char* next = buffer;
  for (const uint64_t number : numbers) next = format::columns::put_varint(next, number);
  bytes.append(buffer, next - buffer);
}

}  // namespace

void EndCoder::put(const End& end, std::string& bytes) {
  const uint64_t flags = (end.is_root ? kRoot : 0) | (end.is_unfinished ? kUnfinished : 0) |
                         (end.is_on_device ? kOnDevice : 0) | (end.only_enqueues ? kEnqueues : 0);
  const uint64_t head =
      (flags * kFlows + static_cast<uint64_t>(end.flow)) * kRoles + static_cast<uint64_t>(end.role);
  bytes.append(reinterpret_cast<const char*>(&end.key), sizeof end.key);
  put_numbers(
      {head, start_.pack(end.start), static_cast<uint64_t>(end.duration), static_cast<uint64_t>(end.detail),
       stream_.pack(end.stream), span_.pack(end.span), site_.pack(end.site)},
      bytes);
}

End EndCoder::take(std::string_view& bytes) {
  End end;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&end.key), sizeof end.key));
  const uint64_t head = take_varint(bytes);
  const uint64_t flags = head / kRoles / kFlows;
  end.role = static_cast<End::Role>(head % kRoles);
  end.flow = static_cast<format::Flow>(head / kRoles % kFlows);
  end.is_root = (flags & kRoot) != 0;
  end.is_unfinished = (flags & kUnfinished) != 0;
  end.is_on_device = (flags & kOnDevice) != 0;
  end.only_enqueues = (flags & kEnqueues) != 0;
  end.start = static_cast<int64_t>(start_.unpack(take_varint(bytes)));
  end.duration = static_cast<int64_t>(take_varint(bytes));
  end.detail = static_cast<int64_t>(take_varint(bytes));
  end.stream = static_cast<uint32_t>(stream_.unpack(take_varint(bytes)));
  end.span = static_cast<uint32_t>(span_.unpack(take_varint(bytes)));
  end.site = static_cast<uint32_t>(site_.unpack(take_varint(bytes)));
  return end;
}

void MatchCoder::put(const Match& match, std::string& bytes) {
  put_numbers(
      {span_.pack(match.span) * kMatchKinds + static_cast<uint64_t>(match.kind), other_.pack(match.other),
       other_ts_.pack(match.other_ts), site_.pack(match.other_stack), static_cast<uint64_t>(match.waited)},
      bytes);
}

Match MatchCoder::take(std::string_view& bytes) {
  const uint64_t head = take_varint(bytes);
  Match match{.kind = static_cast<Match::Kind>(head % kMatchKinds)};
  match.span = static_cast<SpanId>(span_.unpack(head / kMatchKinds));
  match.other = static_cast<SpanId>(other_.unpack(take_varint(bytes)));
  match.other_ts = static_cast<int64_t>(other_ts_.unpack(take_varint(bytes)));
  match.other_stack = static_cast<StackId>(site_.unpack(take_varint(bytes)));
  match.waited = static_cast<int64_t>(take_varint(bytes));
  return match;
}

}  // namespace wavelens::model::merge
