#include "runtime/causal/places.hpp"

#include "runtime/causal/board.hpp"

namespace wavelens::runtime::causal {
namespace {

// kSeldomInScope only if the frame itself is not known.
ring::PlaceId look_up(const ring::FrameKey& key) {
  const ring::PlaceId whole =
      board->places.find(ring::FrameKey{key.space, ring::FrameKey::kWholeSpace}.hash());
  if (whole != ring::kUnknownPlace && whole != ring::kSeldomInScope) return whole;
  const ring::PlaceId place = board->places.find(key.hash());
  return place != ring::kUnknownPlace ? place : whole;
}

}  // namespace

ring::PlaceId place_of_sample(Stream& stream, int64_t cpu_ns) {
  ring::UnknownFrame unknown[ring::PlaceQuestion::kMostFrames];
  size_t count = 0;
  bool is_in_doubt = false;
  ring::PlaceId place = ring::kOutOfScope;
  const std::span<const uint64_t> frames = stream.chosen_frames();
  for (size_t depth = 0; depth < frames.size() && place == ring::kOutOfScope; ++depth) {
    const std::optional<ring::FrameKey> key = stream.spaces().key_of(frames[depth]);
    if (!key) continue;
    place = look_up(*key);
    if (place != ring::kUnknownPlace && place != ring::kSeldomInScope) continue;
    is_in_doubt |= place == ring::kUnknownPlace;
    if (count < std::size(unknown)) unknown[count++] = {*key, depth};
    place = ring::kOutOfScope;
  }
  if (count == 0) return place;
  const ring::PlaceQuestion question{cpu_ns, place, is_in_doubt ? ring::kUnknownPlace : place};
  stream.write_topic(ring::Topic::kCausal, std::as_bytes(std::span(&question, 1)),
                     {reinterpret_cast<const char*>(unknown), count * sizeof *unknown}, true,
                     Patience::kNone);
  return question.counted_place;
}

}  // namespace wavelens::runtime::causal
