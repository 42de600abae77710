#include "model/merge/joining.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "base/clock.hpp"

namespace wavelens::model::merge {
namespace {

using format::Flow;
using Role = End::Role;

constexpr int64_t kDeviceClockError = 20 * kMicrosecond;

// There are several of each only where two jobs could not be told apart.
void for_each_pair(Group group, const auto& visit) {
  const auto sends = static_cast<size_t>(std::ranges::count(group, Role::kSend, &End::role));
  for (size_t i = 0; i < sends && sends + i < group.size() && group[sends + i].role == Role::kReceive; ++i)
    visit(group[i], group[sends + i]);
}

// One stream's part in a collective. Either end may not have been recorded.
struct Member {
  const End* entry = nullptr;
  const End* exit = nullptr;
  const End* call = nullptr;  // that led to the entry
};

// A call that only enqueues may be far ahead of its kernel, which is what takes part.
std::vector<Member> members_of(Group group) {
  std::vector<Member> members;
  for (const End& end : group) {
    if (&end == group.data() || (&end - 1)->stream != end.stream) members.emplace_back();
    Member& member = members.back();
    if (end.role != Role::kCompleted || end.is_on_device) member.entry = &end;
    if (end.role != Role::kCompleted) member.call = &end;
    if (end.role != Role::kStarted || end.only_enqueues) member.exit = &end;
  }
  return members;
}

// Every exit that must wait comes after every entry that is awaited.
bool is_awaited(const End* entry) {
  return entry != nullptr && entry->flow != Flow::kLoose &&
         (entry->flow != Flow::kFromRoot || entry->is_root);
}

bool must_wait(const End* exit) {
  return exit != nullptr && !exit->is_unfinished && !exit->only_enqueues && exit->flow != Flow::kLoose &&
         (exit->flow != Flow::kToRoot || exit->is_root);
}

int64_t slack_between(const End& cause, const End& effect) {
  return cause.is_on_device || effect.is_on_device ? kDeviceClockError : 0;
}

// An end with the numbers and times of the whole run.
struct Placed {
  SpanId span = 0;
  uint32_t site = 0;
  int64_t start = 0;
  int64_t end = 0;

  Placed(const End& own, std::span<const StreamBase> streams)
      : span(streams[own.stream].first_span + own.span),
        site(streams[own.stream].first_site + own.site),
        start(streams[own.stream].shift.applied(own.start)),
        end(streams[own.stream].shift.applied(own.end())) {}

  int64_t waited_until(int64_t time) const {
    const int64_t until = std::min(time, end);
    return until > start ? saturating_sum(until, -std::max(start, -INT64_MAX)) : 0;
  }
  Match matched(const Placed& other, Match::Kind kind) const {
    return {span, other.span, other.start, waited_until(other.start), 0, other.site, kind};
  }
};

// A send may need its receive to be posted, or else the receiver to come back into the library. One that had
// returned by then was buffered, and waited for neither.
int64_t wait_for_receiver(const Placed& send, int64_t posted, int64_t completing) {
  const int64_t until = posted > send.start ? posted : completing;
  return until > send.end ? 0 : send.waited_until(until);
}

// Others wait for the entry, and are then tied to the call, which has a thread and a call path.
struct Arrival {
  Placed entry;
  Placed call;
};

// A library may pass a collective along any tree, so even in a broadcast anyone can hold up anyone.
void match_collective(Group group, std::span<const StreamBase> streams, Tally& tally,
                      const std::function<void(const Match&)>& visit) {
  const std::vector<Member> members = members_of(group);
  std::vector<Arrival> arrivals;
  int64_t last_awaited = INT64_MIN;
  for (const auto [entry, exit, call] : members) {
    if (entry == nullptr) continue;
    arrivals.push_back({{*entry, streams}, {call != nullptr ? *call : *entry, streams}});
    if (is_awaited(entry)) last_awaited = std::max(last_awaited, arrivals.back().entry.start);
  }
  ++tally.collectives;
  tally.partial_collectives += std::ssize(arrivals) < group.front().detail;
  const auto time = [](const Arrival& arrival) { return arrival.entry.start; };
  std::ranges::stable_sort(arrivals, {}, time);
  for (const auto [entry, exit, call] : members) {
    if (exit == nullptr) continue;
    Placed own(*exit, streams);
    tally.early_messages +=
        must_wait(exit) && saturating_sum(own.end, slack_between(*exit, *exit)) < last_awaited;
    if (exit->only_enqueues) own.end = INT64_MAX;
    const auto later = std::ranges::upper_bound(arrivals, own.end, {}, time);
    if (later == arrivals.begin()) continue;
    const Arrival& last = *(later - 1);
    if (entry != nullptr && last.entry.span == Placed(*entry, streams).span) continue;
    Match match = own.matched(last.call, Match::Kind::kCollective);
    match.waited = own.waited_until(last.entry.start);
    // An entry that it need not have waited for, and did not, is no cause.
    if (match.waited > 0 || exit->flow == Flow::kAll) visit(match);
  }
}

}  // namespace

// Keys are hashes, so their top bits spread the ends evenly over lists that are quick to sort.
void for_each_group(std::vector<End> ends, const std::function<void(Group)>& visit) {
  const int shift = 63 - static_cast<int>(std::bit_width(ends.size() / 8));
  std::vector<size_t> places((UINT64_MAX >> shift) + 2);
  for (const End& end : ends) ++places[(end.key >> shift) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<End> spread(ends.size());
  for (const End& end : ends) spread[places[end.key >> shift]++] = end;
  ends = std::move(spread);

  const auto order = [](const End& end) {
    return std::tuple(end.key, end.is_of_message() ? 0 : end.stream, end.role, end.stream, end.span);
  };
  End* first = ends.data();
  for (size_t list = 0; list + 1 < places.size(); ++list) {
    End* const last = ends.data() + places[list];
    std::sort(first, last, [&](const End& a, const End& b) { return order(a) < order(b); });
    while (first != last) {
      End* const next = std::find_if(first, last, [&](const End& end) { return end.key != first->key; });
      visit({std::exchange(first, next), next});
    }
  }
}

void for_each_precedence(Group group, std::span<const ClockShift> shifts,
                         const std::function<void(const Precedence&)>& visit) {
  const auto tell = [&](const End& cause, const End& effect) {
    if (cause.stream != effect.stream && !effect.is_unfinished)
      visit({cause.stream, effect.stream, cause.start,
             saturating_sum(effect.end(), slack_between(cause, effect))});
  };
  if (group.front().is_of_message()) return for_each_pair(group, tell);
  std::vector<const End*> entries;
  std::vector<const End*> exits;
  for (const Member& member : members_of(group)) {
    if (is_awaited(member.entry)) entries.push_back(member.entry);
    if (must_wait(member.exit)) exits.push_back(member.exit);
  }
  if (entries.empty() || exits.empty()) return;
  const End* last =
      std::ranges::max(entries, {}, [&](const End* end) { return shifts[end->stream].applied(end->start); });
  const End* first =
      std::ranges::min(exits, {}, [&](const End* end) { return shifts[end->stream].applied(end->end()); });
  for (const End* exit : exits) tell(*last, *exit);
  for (const End* entry : entries) tell(*entry, *first);
}

void match_group(Group group, std::span<const StreamBase> streams, Tally& tally,
                 const std::function<void(const Match&)>& visit) {
  if (!group.front().is_of_message()) return match_collective(group, streams, tally, visit);
  for_each_pair(group, [&](const End& sending, const End& receiving) {
    const Placed send(sending, streams);
    const Placed receive(receiving, streams);
    ++tally.messages;
    tally.early_messages += receive.end < send.start;
    visit(receive.matched(send, Match::Kind::kReceive));
    const auto match_sender = [&](const Placed& sender) {
      Match match = sender.matched(receive, Match::Kind::kSend);
      match.waited =
          wait_for_receiver(sender, saturating_sum(receive.start, -receiving.detail), receive.start);
      visit(match);
    };
    match_sender(send);
    if (group.size() == 3 && group[2].role == Role::kDelivered) match_sender({group[2], streams});
  });
}

}  // namespace wavelens::model::merge
