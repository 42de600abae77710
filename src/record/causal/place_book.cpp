#include "record/causal/place_book.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "record/causal/scope.hpp"
#include "record/seal/seal.hpp"
#include "record/topic.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kLongestSample = 3600 * kSecond;

ring::FrameKey whole_of(const ring::FrameKey& key) {
  return {key.space, ring::FrameKey::kWholeSpace};
}

}  // namespace

std::string CodePlace::name() const {
  return line == 0 ? function : fmt::format("{}:{}", base_name(file), line);
}

bool PlaceBook::take_question(const Path& stack, std::string_view bytes) {
  ring::PlaceQuestion head{};
  if (!take_value(bytes, head) || std::max(head.outer_place, head.counted_place) >= end() ||
      head.cpu_ns < 0 || head.cpu_ns > kLongestSample)
    return false;
  Question question{{}, head.outer_place, head.counted_place, head.cpu_ns};
  uint64_t hash = uint64_t{head.outer_place} << 32 | head.counted_place;
  for (ring::UnknownFrame unknown{}; take_value(bytes, unknown);) {
    if (unknown.depth >= stack.size()) return false;
    consider(unknown.key, stack[stack.size() - 1 - unknown.depth]);
    question.frames.push_back(unknown.key);
    hash = mix_bits(hash + unknown.key.hash());
  }
  if (answer_to(question) != ring::kUnknownPlace) {
    count(question);
  } else {
    if (const auto [same, is_new] = questions_.try_emplace(hash, std::move(question)); !is_new)
      same->second.cpu_ns += head.cpu_ns;
    unanswered_ns_ += head.cpu_ns;
  }
  return true;
}

// Only native code in scope has to wait for its binary to be read.
void PlaceBook::consider(const ring::FrameKey& key, const Frame& frame) {
  if (answer_to(key) != ring::kUnknownPlace) return;
  const format::Module* module = frame.place->module;
  if (module == nullptr || (!unnamed_.contains(key.space) && !admits_module(scope_, module->path)))
    return answer(whole_of(key), ring::kOutOfScope);
  if (is_python(frame)) {
    const ring::PlaceId place =
        place_of(*module, {frame.place->name, module->path, static_cast<uint32_t>(frame.address)});
    return answer(scope_.is_by_line ? key : whole_of(key), place);
  }
  if (!unnamed_.contains(key.space) && scope_.modules.included.empty() && is_system_module(module->path))
    answer(whole_of(key), ring::kSeldomInScope);
  std::vector<uint64_t>& addresses =
      unnamed_.try_emplace(key.space, Unnamed{*module}).first->second.addresses;
  const auto at = std::ranges::lower_bound(addresses, key.offset);
  if (at == addresses.end() || *at != key.offset) addresses.insert(at, key.offset);
}

void PlaceBook::name_frames(const ModuleFiles* files) {
  Hits hits;
  for (const auto& [space, unnamed] : unnamed_) {
    ModuleHits& module = hits[unnamed.module.id];
    module.module = unnamed.module;
    for (const uint64_t address : unnamed.addresses) module.addresses[address] = 1;
  }
  if (files != nullptr) files->lend_files(hits);
  Sealed sealed = seal("", hits, {.keep_source = false, .keeps_all_code = true});
  for (const auto& [space, unnamed] : std::exchange(unnamed_, {}))
    name_module(space, unnamed, sealed.names[unnamed.module.id]);
  for (const auto& [hash, question] : std::exchange(questions_, {})) count(question);
  unanswered_ns_ = 0;
}

// The rest of each function is answered too. Otherwise a long one would be sped up too little until every
// instruction of it had been sampled.
void PlaceBook::name_module(uint64_t space, const Unnamed& unnamed, const format::NameIndex& names) {
  for (const uint64_t address : unnamed.addresses)
    answer({space, address}, native_place(unnamed.module, names, address));
  uint64_t next = 0;
  for (const uint64_t address : unnamed.addresses) {
    const format::NamedFunction function = names.function_around(address);
    for (next = std::max(next, function.start); next < function.start + function.size; ++next) {
      if (answers_.size() > ring::PlaceTable::kSlots / 2) return;
      if (!names.frames_at(next).empty()) answer({space, next}, native_place(unnamed.module, names, next));
    }
  }
}

ring::PlaceId PlaceBook::native_place(const format::Module& module, const format::NameIndex& names,
                                      uint64_t address) {
  const std::span<const format::NamedFrame> frames = names.frames_at(address);
  for (size_t i = frames.size(); i-- > 0;) {
    if (const ring::PlaceId place = place_of(module, frames[i]); place != ring::kOutOfScope) return place;
  }
  return ring::kOutOfScope;
}

ring::PlaceId PlaceBook::place_of(const format::Module& module, const format::NamedFrame& frame) {
  const std::string function(frame.function);
  const std::string file(frame.file);
  const uint32_t line = scope_.is_by_line ? frame.line : 0;
  const auto [known, is_new] = ids_.try_emplace({module.id, function, file, line}, ring::kOutOfScope);
  if (!is_new || function.empty() || !admits_frame(scope_, function, file)) return known->second;
  if (scope_.is_by_line && line == 0) {
    has_met_no_lines_ = true;
    return ring::kOutOfScope;
  }
  // A function is one place whatever files its lines are in, and a line whatever functions it is in.
  const auto is_same = [&](const CodePlace& place) {
    return place.line == line && (line == 0 ? place.function == function : place.file == file) &&
           place.module.id == module.id;
  };
  const auto same = std::ranges::find_if(places_, is_same);
  if (same != places_.end()) return known->second = static_cast<ring::PlaceId>(same - places_.begin());
  if (end() == ring::kMostPlaces) return ring::kOutOfScope;
  places_.push_back({module, function, file, line});
  return known->second = end() - 1;
}

void PlaceBook::count(const Question& answered) {
  add_time(answered.counted_place, -answered.cpu_ns);
  add_time(answer_to(answered), answered.cpu_ns);
}

void PlaceBook::answer(const ring::FrameKey& key, ring::PlaceId place) {
  if (answers_.try_emplace(key.hash(), place).second) answered_.push_back(key.hash());
}

ring::PlaceId PlaceBook::answer_to(const ring::FrameKey& key) const {
  for (const uint64_t hash : {whole_of(key).hash(), key.hash()}) {
    if (const auto found = answers_.find(hash);
        found != answers_.end() && found->second != ring::kSeldomInScope)
      return found->second;
  }
  return ring::kUnknownPlace;
}

ring::PlaceId PlaceBook::answer_to(const Question& question) const {
  for (const ring::FrameKey& key : question.frames) {
    if (const ring::PlaceId place = answer_to(key); place != ring::kOutOfScope) return place;
  }
  return question.outer_place;
}

size_t PlaceBook::publish(ring::PlaceTable& table, size_t first) const {
  for (size_t i = first; i < answered_.size(); ++i) table.add(answered_[i], answers_.at(answered_[i]));
  return answered_.size();
}

std::set<std::string> PlaceBook::functions_met() const {
  std::set<std::string> names;
  for (const auto& [key, id] : ids_) names.insert(std::get<1>(key));
  return names;
}

std::vector<ring::PlaceId> PlaceBook::hottest_first() const {
  std::vector<ring::PlaceId> ids;
  for (ring::PlaceId id = ring::kFirstPlace; id < end(); ++id) {
    if (places_[id].cpu_ns > 0) ids.push_back(id);
  }
  std::ranges::stable_sort(ids, std::greater(), [&](ring::PlaceId id) { return places_[id].cpu_ns; });
  return ids;
}

}  // namespace wavelens::record
