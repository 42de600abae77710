#include "analysis/timeline/search.hpp"

#include <set>

#include "analysis/timeline/span_groups.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::timeline {
namespace {

bool holds(std::string_view name, std::string_view text) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return std::search(name.begin(), name.end(), text.begin(), text.end(),
                     [&](char a, char b) { return lower(a) == lower(b); }) != name.end();
}

bool span_matches(const model::Run& run, const SpanKind& kind, const Search& search) {
  const std::string_view name = run.strings[kind.name];
  if (!search.exactly) return holds(name, search.text);
  if (*search.exactly == 0) return name == search.text || valid_utf8(name) == search.text;
  return model::is_gpu_work(run.strings[kind.category]) &&
         run.paths.frames[run.gpu_frames.at(kind.name)].function == *search.exactly;
}

bool function_matches(const model::Run& run, model::FunctionId id, const Search& search) {
  if (search.exactly) return id != 0 && id == *search.exactly;
  const model::Function& function = run.paths.functions[id];
  return holds(run.strings[function.name], search.text) ||
         (search.text.find_first_of("./") != std::string_view::npos &&
          holds(run.strings[function.module], search.text));
}

class Searcher {
 public:
  Searcher(const model::Run& run, const Timeline& timeline, const Search& search)
      : run_(run),
        timeline_(timeline),
        selection_(run, search.filter),
        selected_{search.filter.time.low, std::min(search.filter.time.high, kFurthestTime) + 1},
        is_backwards_(search.is_backwards) {
    mark_kinds(search);
    mark_stacks(search);
  }

  // It looks through ever longer stretches, so that a lane with no match is read no further than the others.
  std::optional<Match> nearest(int64_t ts, int64_t lane) {
    const Interval run = timeline_.times;
    ts = std::clamp(ts, run.start - 1, run.end + 1);
    const int64_t furthest = is_backwards_ ? ts - run.start : run.end - ts;
    Progress progress("searching the timeline");
    std::optional<Match> best;
    for (int64_t near = 0, far = 1; !best && near <= furthest;
         near = far, far += far / 2 + run.length() / 4096 + 1) {
      for (LaneId id = 0; id < timeline_.lanes.size(); ++id) {
        if (!may_match(timeline_.lanes[id])) continue;
        progress.update(near, furthest);
        const bool takes_same_time = is_backwards_ ? id < lane : id > lane;
        const int64_t from = std::max<int64_t>(near, takes_same_time ? 0 : 1);
        search_lane(id, is_backwards_ ? Interval{ts - far + 1, ts - from + 1} : Interval{ts + from, ts + far},
                    best);
      }
    }
    return best;
  }

 private:
  void mark_kinds(const Search& search) {
    for (const SpanKind& kind : timeline_.kinds) {
      kinds_.push_back(span_matches(run_, kind, search));
      if (!kinds_.back()) continue;
      if (const std::optional<SpanGroup> group = group_of(run_.strings[kind.category]))
        groups_.insert(group->name);
    }
  }

  void mark_stacks(const Search& search) {
    const model::CallPaths& paths = run_.paths;
    std::vector<bool> functions;
    functions.reserve(paths.functions.size());
    for (model::FunctionId id = 0; id < paths.functions.size(); ++id)
      functions.push_back(function_matches(run_, id, search));
    stacks_.resize(paths.nodes.size());
    for (size_t id = 1; id < stacks_.size(); ++id) {
      stacks_[id] =
          stacks_[paths.nodes[id].parent] || functions[paths.frames[paths.nodes[id].frame].function];
      has_stacks_ = has_stacks_ || stacks_[id];
    }
  }

  bool is_launched_in_selection(const Lane& lane, const Item& work) const {
    const std::span<const Link> links = timeline_.all_links();
    const Link wanted{work.ts, 0, TaggedSpan::of(TaggedSpan{work.content}.id(), lane.track)};
    const auto link = std::lower_bound(links.begin(), links.end(), wanted);
    if (link == links.end() || wanted < *link) return false;
    if (link->cause.tag() >= run_.tracks.size()) refuse_damaged_index();
    return selection_.has_track(link->cause.tag());
  }

  bool may_match(const Lane& lane) const {
    if (!selection_.has_track(lane.track) && lane.name != kGpuWorkGroup) return false;
    return lane.kind == LaneKind::kSpans ? groups_.contains(lane.name)
                                         : lane.kind == LaneKind::kStacks && has_stacks_;
  }

  // Lanes come in rising order, which settles a tie.
  void search_lane(LaneId id, Interval starts, std::optional<Match>& best) const {
    const Lane& lane = timeline_.lanes[id];
    for (uint32_t row = 0; row < lane.strips.size(); ++row) {
      std::optional<Match> match = lane.kind == LaneKind::kSpans ? find_span(lane, row, starts)
                                                                 : find_samples(lane.strips[row], starts);
      if (!match) continue;
      match->lane = id;
      const int64_t lead = best ? best->times.start - match->times.start : 0;
      if (!best || (is_backwards_ ? lead < 0 || (lead == 0 && best->lane != id) : lead > 0)) best = match;
    }
  }

  std::optional<size_t> find_item(const auto& strip, Interval starts, const auto& is_wanted) const {
    const size_t first = strip.first_from(starts.start);
    const size_t last = strip.first_from(starts.end);
    for (size_t done = 0; first + done < last; ++done) {
      const size_t index = is_backwards_ ? last - 1 - done : first + done;
      if (is_wanted(index)) return index;
    }
    return std::nullopt;
  }

  std::optional<Match> find_span(const Lane& lane, uint32_t row, Interval starts) const {
    const auto strip = timeline_.strip<SpanBlock>(lane.strips[row]);
    const std::optional<size_t> found = find_item(strip, starts.within(selected_), [&](size_t i) {
      return kinds_[timeline_.kind_place({strip[i].content})] &&
             (selection_.has_track(lane.track) || is_launched_in_selection(lane, strip[i]));
    });
    if (!found) return std::nullopt;
    const Item& item = strip[*found];
    return Match{0, {item.ts, item.end}, TaggedSpan{item.content}.id(), row};
  }

  // Joined samples that reach into the selection are in it.
  Interval selected_starts(const Strip<SampleBlock>& strip) const {
    const size_t first = strip.first_from(selected_.start);
    const bool reaches_in = first > 0 && strip[first - 1].end > selected_.start;
    return {reaches_in ? strip[first - 1].ts : selected_.start, selected_.end};
  }

  std::optional<Match> find_samples(StripPlace place, Interval starts) const {
    const auto strip = timeline_.strip<SampleBlock>(place);
    const Interval selected = selected_starts(strip);
    const auto matches = [&](size_t i) {
      return strip[i].ts >= selected.start && strip[i].ts < selected.end &&
             stacks_[checked_stack(run_, strip[i])];
    };
    const auto touches_previous = [&](size_t i) { return i > 0 && strip[i - 1].end == strip[i].ts; };
    const std::optional<size_t> found = find_item(strip, starts.within(selected), [&](size_t i) {
      return matches(i) && !(touches_previous(i) && matches(i - 1));
    });
    if (!found) return std::nullopt;
    size_t last = *found;
    while (last + 1 < strip.size() && touches_previous(last + 1) && matches(last + 1)) ++last;
    return Match{.times = {strip[*found].ts, strip[last].end}, .stack = checked_stack(run_, strip[*found])};
  }

  const model::Run& run_;
  const Timeline& timeline_;
  Selection selection_;
  Interval selected_;
  bool is_backwards_;
  std::vector<bool> kinds_;
  std::set<std::string_view> groups_;  // of the kinds that match
  std::vector<bool> stacks_;
  bool has_stacks_ = false;
};

}  // namespace

std::optional<Match> find_match(const model::Run& run, const Timeline& timeline, const Search& search) {
  Searcher searcher(run, timeline, search);
  const std::optional<Match> match = searcher.nearest(search.ts, search.lane);
  return match ? match : searcher.nearest(search.is_backwards ? INT64_MAX : INT64_MIN, 0);
}

}  // namespace wavelens::analysis::timeline
