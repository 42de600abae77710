// Threads that share work, and the times at which only some of them have any.
#include <algorithm>
#include <cmath>

#include "analysis/explain/rules/rules.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis::explain {
namespace {

// So many members were busy from then on.
struct Level {
  int64_t ts = 0;
  int busy = 0;
};

struct Team {
  std::vector<const Thread*> members;
  std::vector<bool> is_shared;  // by function: several of them work in it
  bool is_of_script = false;    // its members run Python, and are not just a library's helpers
  std::vector<Level> levels;
  double size = 0;                // how many can work at once
  double longest_locked_out = 0;  // of any member, in all
  double unevenness = 1;          // the most CPU time that one has in shared work, over the mean
};

// OpenMP's threads have the path of the script that called their library.
bool runs_script(const Inquiry& inquiry, const Thread& thread) {
  const auto is_in_python = [&](const Piece& piece) { return inquiry.places.is_in_python(piece.stack); };
  return (thread.is_main || (thread.purposes & purpose::kIdles) == 0) &&
         std::ranges::any_of(thread.pieces, is_in_python);
}

using Parts = std::vector<std::pair<const Thread*, double>>;

std::map<model::FunctionId, Parts> parts_by_work(const Inquiry& inquiry,
                                                 const std::vector<const Thread*>& family) {
  std::map<model::FunctionId, Parts> parts;
  for (const Thread* thread : family) {
    tsl::robin_map<model::FunctionId, double> times;
    for (const Piece& piece : thread->pieces) {
      // A loader's workers are forked from the loop that they serve, and so seem to be in it.
      const bool is_loading = inquiry.places.is_for(piece.stack, purpose::kLoadsData);
      if (piece.state == State::kRunning && !is_loading &&
          inquiry.is_work(inquiry.activity_of(*thread, piece)))
        times[inquiry.places.work_of(piece.stack)] += length_of(piece);
    }
    for (const auto& [work, time] : times) {
      if (time > std::min(inquiry.length / 100, length_of(thread->life) / 4))
        parts[work].emplace_back(thread, time);
    }
  }
  return parts;
}

void choose_members(const Inquiry& inquiry, const std::vector<const Thread*>& family, Team& team) {
  team.is_shared.resize(inquiry.run.paths.functions.size());
  std::map<const Thread*, double> members;  // with their time in shared work
  double time = 0;
  for (const auto& [work, parts] : parts_by_work(inquiry, family)) {
    if (parts.size() < 2) continue;
    team.is_shared[work] = true;
    for (const auto& [thread, part] : parts) {
      members[thread] += part;
      time += part;
    }
  }
  std::vector<const Thread*> sharing;
  sharing.reserve(members.size());
  for (const auto& [thread, part] : members) sharing.push_back(thread);
  team.size = most_alive(sharing);
  if (time < inquiry.length / 10 || team.size < 2) return;
  // A parent that waits for one child after another lives beside each, but never shares its work.
  const auto is_shared = [&](StackId stack) {
    return static_cast<bool>(team.is_shared[inquiry.places.work_of(stack)]);
  };
  if (inquiry.overlap(sharing, is_shared) <= inquiry.length / 200) return;
  team.is_of_script =
      std::ranges::count_if(sharing, [&](const Thread* each) { return runs_script(inquiry, *each); }) > 1;
  for (const auto& [thread, part] : members)
    team.unevenness = std::max(team.unevenness, part * static_cast<double>(members.size()) / time);
  for (const Thread* thread : family) {
    if (members.contains(thread) || thread->is_main) team.members.push_back(thread);
  }
}

// One that waits for a lock has work to do, and another rule tells of that.
void count_busy(const Inquiry& inquiry, const std::vector<std::vector<Interval>>& lock_waits, Team& team) {
  std::vector<Level>& levels = team.levels;
  const auto add = [&](const Interval& time) {
    if (!levels.empty() && levels.back().ts == time.start) return void(levels.back().ts = time.end);
    levels.insert(levels.end(), {{time.start, 1}, {time.end, -1}});
  };
  for (const Thread* thread : team.members) {
    for (const Piece& piece : thread->pieces) {
      if (inquiry.is_work(inquiry.activity_of(*thread, piece)) ||
          inquiry.places.is_for(piece.stack, purpose::kLocks | purpose::kTakesGil))
        add(piece);
    }
    double locked_out = 0;
    for (const Interval& wait : lock_waits[thread->track]) {
      add(wait);
      locked_out += length_of(wait);
    }
    team.longest_locked_out = std::max(team.longest_locked_out, locked_out);
  }
  std::ranges::sort(levels, {}, &Level::ts);
  std::map<int, double, std::greater<>> time_by_count;
  for (size_t i = 1; i < levels.size(); ++i) {
    time_by_count[levels[i - 1].busy] += static_cast<double>(levels[i].ts - levels[i - 1].ts);
    levels[i].busy += levels[i - 1].busy;
  }
  double time = 0;
  double busiest = 0;
  for (const auto& [count, part] : time_by_count) {
    busiest = count;
    if ((time += part) > inquiry.length / 50) break;
  }
  team.size = std::min({team.size, busiest, inquiry.processors(team.members).value_or(busiest)});
}

// Work that would take less time if the whole team shared it.
struct Lag {
  Change change;
  Tally idle;  // the time of the team's others, by what they waited for
  double size = 0;
  double running = 0;  // what it would save of time on a CPU

  void add(TrackId track, const Piece& part, int busy, double team_size) {
    change.cut(track, part, 1 - busy / team_size);
    idle.add(part.stack, std::llround(length_of(part) * (team_size - busy) / busy));
    size = std::max(size, team_size);
    if (part.state == State::kRunning) running += length_of(part) * (1 - busy / team_size);
  }
};

bool is_shareable(const Inquiry& inquiry, const Team& team, const Thread& thread, const Piece& piece) {
  const Places& places = inquiry.places;
  // A script cannot hand its work to the threads of a library.
  if (!team.is_of_script && places.is_in_python(piece.stack) && !team.is_shared[places.work_of(piece.stack)])
    return false;
  return piece.state != State::kBlocked &&
         !places.is_for(piece.stack, purpose::kCallsMpi | purpose::kLoadsData | inquiry.explained) &&
         inquiry.is_work(inquiry.activity_of(thread, piece));
}

void add_lags(const Inquiry& inquiry, const Team& team, const Thread& thread, Lag& imbalance,
              std::map<model::FunctionId, Lag>& serial) {
  auto level = team.levels.begin();
  for (const Piece& piece : thread.pieces) {
    while (level + 1 != team.levels.end() && level[1].ts <= piece.start) ++level;
    for (auto each = level; each + 1 != team.levels.end() && each->ts < piece.end; ++each) {
      const Interval part = piece.within({each->ts, each[1].ts});
      if (each->busy >= team.size || each->busy < 1 || part.length() == 0) continue;
      if (!is_shareable(inquiry, team, thread, piece)) break;
      const bool is_shared = team.is_shared[inquiry.places.work_of(piece.stack)];
      Lag& lag = is_shared ? imbalance : serial[inquiry.places.function_of(piece.stack)];
      lag.add(thread.track, {part, piece.stack, piece.state}, each->busy, team.size);
    }
  }
}

std::vector<Team> teams_of(const Inquiry& inquiry) {
  std::map<uint32_t, std::vector<const Thread*>> families;
  for (const Thread& thread : inquiry.study.threads) families[thread.family].push_back(&thread);
  std::vector<std::vector<Interval>> lock_waits(inquiry.run.tracks.size());
  for (const Edge& edge : inquiry.study.graph.edges()) {
    if ((edge.tie == Tie::kLock || edge.tie == Tie::kGil) && edge.wait().length() > 0)
      lock_waits[edge.to.track].push_back(edge.wait());
  }
  std::vector<Team> teams;
  for (const auto& [root, family] : families) {
    Team team;
    if (family.size() > 1) choose_members(inquiry, family, team);
    if (!team.members.empty()) count_busy(inquiry, lock_waits, team);
    if (!team.members.empty() && team.size >= 2) teams.push_back(std::move(team));
  }
  return teams;
}

std::string idle_text(const Lag& lag) {
  return fmt::format("Meanwhile the rest of a team of {:.0f} threads is idle, for {} in all.", lag.size,
                     time_text(lag.idle.total()));
}

}  // namespace

void find_idle_teams(Inquiry& inquiry) {
  // Beside a GPU, threads are a runtime's or a loader's, and the rules for GPUs say more.
  const bool is_for_gpu =
      !inquiry.study.events.work.empty() && !inquiry.run.has_spans(format::category::kOpenMp);
  if (is_for_gpu || inquiry.run.is_imported()) return;
  Lag imbalance;
  std::map<model::FunctionId, Lag> serial;
  double delays =
      0;  // a member that had to wait for a processor or a lock is late through no fault of its work
  bool is_uneven = false;
  for (const Team& team : teams_of(inquiry)) {
    is_uneven |= team.unevenness > 1.4;
    for (const Thread* thread : team.members) add_lags(inquiry, team, *thread, imbalance, serial);
    const bool has_room = static_cast<double>(team.members.size()) <= team.size + 1;
    const double queued = has_room ? inquiry.path_by_state[static_cast<size_t>(State::kRunnable)] : 0;
    delays = std::max(delays, (queued + team.longest_locked_out) * (1 - 1 / team.size));
  }
  for (auto& [function, lag] : serial) {
    if (!inquiry.is_worth(lag.idle.total() / lag.size)) continue;
    const StackId stack = lag.idle.heaviest(inquiry.places).stack;
    inquiry.report({"serial_section",
                    inquiry.study.saving(std::move(lag.change)),
                    stack,
                    fmt::format("{} runs on one thread while the others wait", inquiry.name(stack)),
                    {idle_text(lag)},
                    "Divide it among the threads, or run it beside the parallel work.",
                    "timeline"});
  }
  if (imbalance.size == 0 || !inquiry.is_worth(imbalance.idle.total() / imbalance.size)) return;
  const int64_t saving = inquiry.study.saving(std::move(imbalance.change));
  // Delays do not explain it where the late thread also has far more to do.
  const bool is_plain =
      is_uneven && imbalance.running > inquiry.path_by_state[static_cast<size_t>(State::kRunning)] / 5;
  if (!inquiry.is_worth(static_cast<double>(saving) - (is_plain ? 0 : delays), 0.1)) return;
  const StackId stack = imbalance.idle.heaviest(inquiry.places).stack;
  inquiry.report({"thread_imbalance",
                  saving,
                  stack,
                  fmt::format("Some threads have more to do in {} than others", inquiry.name(stack)),
                  {idle_text(imbalance)},
                  "Hand the work out in small pieces as threads become free, as with schedule(dynamic) or a "
                  "shared queue, or divide it by its cost.",
                  "timeline"});
}

}  // namespace wavelens::analysis::explain
