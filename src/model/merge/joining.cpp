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

bool is_message(Group group) {
  return group.front().role <= Role::kReceive;
}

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

bool must_wait(const End& exit, const End& entry) {
  return exit.flow == Flow::kAll || (exit.flow == Flow::kFromRoot && entry.is_root) ||
         (exit.flow == Flow::kToRoot && exit.is_root);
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

void match_collective(Group group, std::span<const StreamBase> streams, Tally& tally,
                      const std::function<void(const Match&)>& visit) {
  const std::vector<Member> members = members_of(group);
  std::vector<Arrival> arrivals;
  std::optional<Arrival> root;
  for (const Member& member : members) {
    if (member.entry == nullptr) continue;
    arrivals.push_back(
        {{*member.entry, streams}, {member.call != nullptr ? *member.call : *member.entry, streams}});
    if (member.entry->is_root) root = arrivals.back();
  }
  ++tally.collectives;
  tally.partial_collectives += std::ssize(arrivals) < group.front().detail;
  const auto time = [](const Arrival& arrival) { return arrival.entry.start; };
  std::ranges::stable_sort(arrivals, {}, time);
  for (const auto [entry, exit, call] : members) {
    if (exit == nullptr || (exit->flow == Flow::kToRoot && !exit->is_root)) continue;
    Placed own(*exit, streams);
    if (exit->only_enqueues) own.end = INT64_MAX;
    const auto later = std::ranges::upper_bound(arrivals, own.end, {}, time);
    std::optional<Arrival> last = later == arrivals.begin() ? std::nullopt : std::optional(*(later - 1));
    if (exit->flow == Flow::kFromRoot) last = root;
    if (!last || (entry != nullptr && last->entry.span == Placed(*entry, streams).span)) continue;
    Match match = own.matched(last->call, Match::Kind::kCollective);
    match.waited = own.waited_until(last->entry.start);
    visit(match);
  }
}

}  // namespace

// Keys are hashes, so their top bits spread the ends evenly over lists that are quick to sort.
void for_each_group(std::vector<End>& ends, const std::function<void(Group)>& visit) {
  const int shift = 63 - static_cast<int>(std::bit_width(ends.size() / 8));
  std::vector<size_t> places((UINT64_MAX >> shift) + 2);
  for (const End& end : ends) ++places[(end.key >> shift) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<End> spread(ends.size());
  for (const End& end : ends) spread[places[end.key >> shift]++] = end;
  ends = std::move(spread);

  const auto order = [](const End& end) {
    return std::tuple(end.key, end.role <= Role::kReceive ? 0 : end.stream, end.role, end.stream, end.span);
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

// A collective's members are each tied to one of them only, which is enough to tie them all.
void for_each_precedence(Group group, const std::function<void(const Precedence&)>& visit) {
  constexpr int64_t kDeviceClockError = 20 * kMicrosecond;
  const auto tell = [&](const End* cause, const End* effect) {
    if (cause->stream == effect->stream || effect->is_unfinished || effect->only_enqueues) return;
    const int64_t slack = cause->is_on_device || effect->is_on_device ? kDeviceClockError : 0;
    visit({cause->stream, effect->stream, cause->start, saturating_sum(effect->end(), slack)});
  };
  if (is_message(group))
    return for_each_pair(group, [&](const End& send, const End& receive) { tell(&send, &receive); });
  const std::vector<Member> members = members_of(group);
  const auto root =
      std::ranges::find_if(members, [](const Member& one) { return one.entry && one.entry->is_root; });
  const Member& hub = root == members.end() ? members.front() : *root;
  for (const Member& member : members) {
    for (const auto& [entry, exit] : {std::pair(hub.entry, member.exit), std::pair(member.entry, hub.exit)}) {
      if (entry != nullptr && exit != nullptr && must_wait(*exit, *entry)) tell(entry, exit);
    }
  }
}

void match_group(Group group, std::span<const StreamBase> streams, Tally& tally,
                 const std::function<void(const Match&)>& visit) {
  if (!is_message(group)) return match_collective(group, streams, tally, visit);
  for_each_pair(group, [&](const End& sending, const End& receiving) {
    const Placed send(sending, streams);
    const Placed receive(receiving, streams);
    ++tally.messages;
    tally.early_messages += receive.end < send.start;
    visit(receive.matched(send, Match::Kind::kReceive));
    Match sent = send.matched(receive, Match::Kind::kSend);
    sent.waited = wait_for_receiver(send, saturating_sum(receive.start, -receiving.detail), receive.start);
    visit(sent);
  });
}

}  // namespace wavelens::model::merge
