#include "import/waves/waits.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::waves {
namespace {

// Before gfx12, scalar operations count with LDS, and sampling with loads. Before gfx10, stores do too.
enum Counter : uint8_t { kLoad, kStore, kShared, kScalar, kSample, kRay };

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

Counter vector_counter(std::string_view name, std::string_view text, int64_t generation) {
  if (generation < 10) return kLoad;
  const bool returns_nothing = amd::has_any(name, {"atomic"}) && !amd::has_any(text, {" glc", "_RETURN"});
  if (returns_nothing || amd::has_any(name, {"store"})) return kStore;
  if (generation < 12) return kLoad;
  if (amd::has_any(name, {"_bvh"})) return kRay;
  return starts_with_any(name, {"image_sample", "image_gather"}) ? kSample : kLoad;
}

int64_t count_in(std::string_view text) {
  return static_cast<int64_t>(amd::address_in(trimmed(text)) & 0xFFFF);
}

// As in "s_waitcnt vmcnt(2) lgkmcnt(0)", "s_waitcnt_vscnt null, 0x0" or "s_wait_loadcnt_dscnt 0x100".
void read_wait(std::string_view name, std::string_view text, std::array<int64_t, kWaitCounters>& leaves) {
  constexpr std::pair<std::string_view, Counter> kNames[] = {
      {"vmcnt", kLoad},   {"vscnt", kStore},      {"lgkmcnt", kShared},
      {"loadcnt", kLoad}, {"storecnt", kStore},   {"dscnt", kShared},
      {"kmcnt", kScalar}, {"samplecnt", kSample}, {"bvhcnt", kRay}};
  const int64_t last_operand = count_in(text.substr(text.rfind(' ') + 1));
  const bool is_pair = name.ends_with("cnt_dscnt");
  for (const auto& [word, counter] : kNames) {
    if (name.find(word) != std::string_view::npos) {
      leaves[counter] =
          !is_pair ? last_operand : (counter == kShared ? last_operand : last_operand >> 8) & 63;
    } else if (const size_t at = text.find(std::string(word) + '('); at != std::string_view::npos) {
      const std::string_view rest = text.substr(at + word.size() + 1);
      leaves[counter] = count_in(rest.substr(0, rest.find(')')));
    }
  }
  if (name == "s_wait_idle") leaves.fill(0);
}

}  // namespace

WaitRole::WaitRole(std::string_view text, int64_t generation) {
  const std::string_view name = text.substr(0, text.find(' '));
  const auto raise = [&](Counter counter) { raises |= static_cast<uint8_t>(1U << counter); };
  if (name.starts_with("s_wait")) {
    read_wait(name, text, leaves);
  } else if (starts_with_any(name,
                             {"s_load", "s_store", "s_buffer_", "s_atomic", "s_memtime", "s_memreal"})) {
    raise(generation < 12 ? kShared : kScalar);
    is_unordered = true;
  } else if (name.starts_with("s_sendmsg")) {
    raise(generation < 12 ? kShared : kScalar);
  } else if (name.starts_with("ds_")) {
    raise(kShared);
  } else if (starts_with_any(name, {"global_", "buffer_", "tbuffer_", "scratch_", "image_"})) {
    raise(vector_counter(name, text, generation));
  } else if (name.starts_with("flat_")) {
    raise(vector_counter(name, text, generation));
    raise(kShared);
    is_unordered = true;
  }
}

std::vector<size_t> WaitTracker::add(size_t step, const WaitRole& role) {
  std::vector<size_t> over;
  for (size_t counter = 0; counter < kWaitCounters; ++counter) {
    std::deque<size_t>& pending = pending_[counter];
    if ((role.raises >> counter & 1) != 0) {
      pending.push_back(step);
      has_unordered_[counter] |= role.is_unordered;
    }
    const int64_t left = role.leaves[counter];
    if (left < 0 || (left > 0 && has_unordered_[counter])) continue;
    for (; std::ssize(pending) > left; pending.pop_front()) over.push_back(pending.front());
    has_unordered_[counter] = false;
  }
  return over;
}

}  // namespace wavelens::importers::waves
