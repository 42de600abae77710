#include "analysis/timeline/sample_shaper.hpp"

#include "analysis/timeline/frames.hpp"
#include "base/clock.hpp"

namespace wavelens::analysis::timeline {
namespace {

// The recorder holds time back for about a second at most.
constexpr int64_t kFurthestShift = 2 * kSecond;

}  // namespace

void SampleShaper::lay(Stamp stamp) {
  const Stamp last = std::exchange(last_, stamp);
  const Interval since{last.ts, stamp.ts};
  // A period counts only the thread's own time, so a busy thread's samples are not evenly apart.
  const bool runs_on = last.stack != 0 && last.state == ThreadState::kRunning && stamp.state == last.state;
  if (runs_on && std::abs(since.length() - stamp.length) <= stamp.length / 2) stamp.length = since.length();
  if (since.length() > 0) free_.push_back(since);

  const int64_t left = fill_before(stamp);
  while (!owed_.empty() && stamp.ts - owed_.front().ts > owed_.front().length + kFurthestShift)
    owed_.pop_front();
  fill_with_owed();
  if (stamp.state != ThreadState::kRunning && left > 0)
    owed_.push_back({stamp.ts, left, stamp.stack, stamp.state});
  // The first time in the queue includes that before its first turn. Before that there was no thread.
  if (stamp.state == ThreadState::kRunnable && !free_.empty() && free_.front().start == run_.start)
    free_.erase(free_.begin());
}

int64_t SampleShaper::fill_before(const Stamp& stamp) {
  const int64_t earliest = stamp.ts - stamp.length - kFurthestShift;
  int64_t left = stamp.length;
  while (left > 0 && !free_.empty() && free_.back().end > earliest) {
    Interval& gap = free_.back();
    const Interval taken{std::max(gap.start, gap.end - left), gap.end};
    held_.push_back({taken, stamp.stack, stamp.state});
    left -= taken.length();
    gap.end = taken.start;
    if (gap.length() == 0) free_.pop_back();
  }
  return left;
}

void SampleShaper::fill_with_owed() {
  while (!owed_.empty() && !free_.empty() && free_.back().start >= owed_.front().ts) {
    Stamp& owed = owed_.front();
    Interval& gap = free_.back();
    const Interval taken{gap.start, gap.start + std::min(gap.length(), owed.length)};
    held_.push_back({taken, owed.stack, owed.state});
    owed.length -= taken.length();
    gap.start = taken.end;
    if (owed.length == 0) owed_.pop_front();
    if (gap.length() == 0) free_.pop_back();
  }
}

void SampleShaper::release(size_t count, const Emit& emit) {
  const auto is_earlier = [](const Piece& a, const Piece& b) { return a.times.start < b.times.start; };
  if (!std::is_sorted(held_.begin(), held_.end(), is_earlier))
    std::stable_sort(held_.begin(), held_.end(), is_earlier);
  for (const Piece& next : std::span(held_).first(count)) {
    if (open_ && open_->times.end == next.times.start && open_->stack == next.stack &&
        open_->state == next.state) {
      open_->times.end = next.times.end;
      continue;
    }
    emit_open(emit);
    open_ = next;
  }
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
  std::erase_if(free_, [&](const Interval& gap) { return open_ && gap.start < open_->times.end; });
}

void SampleShaper::emit_open(const Emit& emit) {
  if (!open_) return;
  const model::StackId before = std::exchange(emitted_stack_, open_->stack);
  const LinkedStack linked{open_->stack, shared_functions(paths_, before, open_->stack)};
  emit(static_cast<size_t>(open_->state),
       {open_->times.start, open_->times.end, std::bit_cast<uint64_t>(linked)});
}

void SampleShaper::finish(const Emit& emit) {
  if (last_.ts < run_.end) free_.push_back({last_.ts, run_.end});
  fill_with_owed();
  release(held_.size(), emit);
  emit_open(emit);
}

}  // namespace wavelens::analysis::timeline
