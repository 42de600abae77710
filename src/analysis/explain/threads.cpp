#include "analysis/explain/threads.hpp"

#include <algorithm>
#include <map>

#include "format/ring_records.hpp"

namespace wavelens::analysis::explain {
namespace {

// A sample that found its thread spinning says nothing of the own time just before, which the last sample
// that found it working speaks for better.
void set_spinning_aside(const Graph& graph, const Places& places, Thread& thread,
                        std::vector<Piece>& on_cpu) {
  const bool has_waits = !graph.waits_of(thread.track).empty();
  StackId working = 0;
  for (Piece& piece : on_cpu) {
    const bool is_waiting = has_waits && graph.is_waiting({thread.track, piece.end});
    if (is_waiting || places.is_for(piece.stack, purpose::kIdles))
      thread.spinning.add(piece.stack, piece.length());
    if (!is_waiting) working = piece.stack;
    if (is_waiting && working != 0) piece.stack = working;
  }
}

// A CPU sample's moment is exact, and a wait is noticed only some time after it has ended. So CPU time keeps
// its place, and each stretch off the CPU takes the latest gaps that are left before its stamp.
std::vector<Piece> laid_out(const std::vector<Piece>& on_cpu, const std::vector<Piece>& off_cpu) {
  std::vector<Piece> pieces;
  pieces.reserve(on_cpu.size() + 2 * off_cpu.size());
  int64_t free_until = INT64_MAX;
  const auto place = [&](const Piece& piece, int64_t end, int64_t length) {
    free_until = bounded_time(end - length);
    Piece* later = pieces.empty() ? nullptr : &pieces.back();
    if (later != nullptr && later->start == end && later->stack == piece.stack &&
        later->state == piece.state && later->is_fault == piece.is_fault) {
      later->start = free_until;
    } else {
      pieces.push_back(piece.during({free_until, end}));
    }
  };
  auto running = on_cpu.rbegin();
  const auto place_running_from = [&](int64_t ts) {
    for (; running != on_cpu.rend() && running->end >= std::min(ts, free_until); ++running)
      place(*running, std::min(running->end, free_until), running->length());
  };
  for (auto off = off_cpu.rbegin(); off != off_cpu.rend(); ++off) {
    for (int64_t left = off->length(); left > 0;) {
      place_running_from(off->end);
      const int64_t end = std::min(off->end, free_until);
      const int64_t length = running == on_cpu.rend() ? left : std::min(left, end - running->end);
      place(*off, end, length);
      left -= length;
    }
  }
  place_running_from(INT64_MIN);
  std::reverse(pieces.begin(), pieces.end());
  return pieces;
}

std::vector<uint32_t> families_of(const model::Run& run) {
  std::map<std::pair<std::string_view, uint32_t>, uint32_t> by_pid;  // the first of its execs
  for (uint32_t id = 0; id < run.processes.size(); ++id) {
    const auto [entry, is_new] = by_pid.try_emplace({run.processes[id].host, run.processes[id].pid}, id);
    if (run.processes[id].exec_count < run.processes[entry->second].exec_count) entry->second = id;
  }
  std::vector<uint32_t> families(run.processes.size());
  std::map<std::pair<uint64_t, int32_t>, uint32_t> by_rank;
  for (uint32_t id = 0; id < families.size(); ++id) {
    constexpr int kMostGenerations = 64;  // pids are used again, which can make a cycle
    const format::Process& process = run.processes[id];
    uint32_t root = run.is_imported() ? id : by_pid[{process.host, process.pid}];
    for (int generation = 0; generation < kMostGenerations && !run.is_imported(); ++generation) {
      const auto parent = by_pid.find({process.host, run.processes[root].parent_pid});
      if (parent == by_pid.end()) break;
      root = parent->second;
    }
    families[id] =
        process.rank < 0 ? root : by_rank.try_emplace({process.job, process.rank}, id).first->second;
  }
  return families;
}

// Where no thread has its process's pid, the one that lived longest stands in.
void choose_main_threads(const model::Run& run, int64_t start, std::vector<Thread>& threads) {
  std::map<uint32_t, Thread*> mains;
  const auto standing = [&](const Thread& thread) {
    return std::pair(run.tracks[thread.track].tid == run.processes[thread.process].pid, thread.life.length());
  };
  for (Thread& thread : threads) {
    Thread*& main = mains[thread.process];
    if (main == nullptr || standing(thread) > standing(*main)) main = &thread;
  }
  for (Thread& thread : threads) {
    Thread& main = *mains[thread.process];
    thread.is_main = &thread == &main;
    // Samples blur a thread's start, but none of a process can be before its first.
    if (!thread.is_main) main.life.start = std::min(main.life.start, std::max(thread.life.start - 1, start));
  }
}

void add_calls(Thread& thread, std::vector<const Call*> calls) {
  const auto start = [](const Call* call) { return call->start; };
  if (!std::ranges::is_sorted(calls, {}, start)) std::ranges::stable_sort(calls, {}, start);
  for (const Call* call : calls) {
    thread.life = {std::min(thread.life.start, call->start), std::max(thread.life.end, call->end)};
    if (call->submits)
      thread.launching = {thread.launching.length() == 0 ? call->start : thread.launching.start, call->end};
  }
  thread.calls = std::move(calls);
}

// That is the first twentieth of its calls. A trace may have so few that uploading the model takes those, but
// it shows exactly where the first operation of such a library ends.
int64_t end_of_warm_up(const model::Run& run, const Places& places, const Thread& thread) {
  const int64_t early = thread.calls[thread.calls.size() / 20]->end;
  if (!run.is_imported()) return early;
  const auto plans = [&](const Piece& piece) { return places.is_for(piece.stack, purpose::kPlansGpuWork); };
  const auto first = std::ranges::find_if(thread.pieces, plans);
  const auto after = std::find_if_not(first, thread.pieces.end(), plans);
  return first == after ? early : std::max(early, after[-1].end);
}

}  // namespace

std::vector<Piece>::const_iterator Thread::first_after(int64_t ts) const {
  return std::ranges::partition_point(pieces, [&](const Piece& piece) { return piece.end <= ts; });
}

std::vector<Thread> lay_out_threads(const model::Run& run, const Interval& window, const Places& places,
                                    const Graph& graph, Events& events) {
  const std::vector<uint32_t> families = families_of(run);
  std::vector<std::vector<const Call*>> calls(run.tracks.size());
  for (const Call& call : events.calls) calls[call.track].push_back(&call);
  std::vector<Thread> threads;
  for (TrackId id = 0; id < run.tracks.size(); ++id) {
    const model::Track& track = run.tracks[id];
    if (track.kind != model::TrackKind::kThread || !track.is_of_process() ||
        track.name == ring::kOwnThreadName)
      continue;
    Thread thread{id, track.process, families[track.process], false, {INT64_MAX, INT64_MIN}};
    std::vector<Piece> on_cpu = std::move(events.on_cpu[id]);
    if (!run.is_imported()) set_spinning_aside(graph, places, thread, on_cpu);
    thread.pieces = laid_out(on_cpu, std::exchange(events.off_cpu[id], {}));
    for (Piece& piece : thread.pieces) {
      static_cast<Interval&>(piece) = piece.within(window);
      thread.purposes |= places.purposes_of(piece.stack);
      if (piece.state == State::kRunning) thread.cpu_time += static_cast<double>(piece.length());
      if (piece.state == State::kRunnable) thread.runnable_time += static_cast<double>(piece.length());
    }
    std::erase_if(thread.pieces, [](const Piece& piece) { return piece.length() == 0; });
    if (!thread.pieces.empty()) thread.life = {thread.pieces.front().start, thread.pieces.back().end};
    add_calls(thread, std::move(calls[id]));
    if (!thread.calls.empty()) thread.warm_at = end_of_warm_up(run, places, thread);
    thread.life = thread.life.within(window);
    if (thread.life.start < thread.life.end) threads.push_back(std::move(thread));
  }
  choose_main_threads(run, window.start, threads);
  return threads;
}

void remove_waits(const Graph& graph, Thread& thread) {
  const std::span<const Graph::Wait> waits = graph.waits_of(thread.track);
  if (waits.empty()) return;
  std::vector<Piece> own;
  own.reserve(thread.pieces.size() + waits.size());
  auto wait = waits.begin();
  for (Piece piece : thread.pieces) {
    for (; wait != waits.end() && wait->start < piece.end; ++wait) {
      if (wait->start > piece.start) own.push_back(piece.during({piece.start, wait->start}));
      piece.start = std::max(piece.start, wait->end);
      if (wait->end > piece.end) break;
    }
    if (piece.length() > 0) own.push_back(piece);
  }
  thread.pieces = std::move(own);
}

}  // namespace wavelens::analysis::explain
