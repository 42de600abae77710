#include "record/windows.hpp"

#include "record/recording.hpp"

namespace wavelens::record {

uint8_t first_pauses(const WindowOptions& options) {
  return static_cast<uint8_t>((options.delay_ns != 0 ? ring::kStopped : 0U) |
                              (options.starts_paused ? ring::kOnHold : 0U) |
                              (options.region.empty() ? 0U : ring::kOutsideRegion));
}

Windows::Windows(Recording& recording)
    : recording_(recording), options_(recording.options().windows), control_(recording.store().directory()) {
  const int64_t start_ns = recording.clock().start_monotonic_ns();
  if (options_.delay_ns != 0) next_change_ns_ = start_ns + options_.delay_ns;
  was_ever_closed_ = (first_pauses(options_) & ring::kMayBeLong) != 0;
  if (was_ever_closed_) return;
  is_open_ = true;
  opened_ns_ = start_ns;
  schedule_close();
}

int64_t Windows::attend(int64_t now_ns) {
  control_.serve([&](ControlRequest request) { return on_request(request, now_ns); });
  if (now_ns >= end_ns_) {
    end_ns_ = next_change_ns_ = kNever;
    recording_.end_early();
  }
  if (now_ns >= next_change_ns_) on_time(now_ns);
  return std::min(next_change_ns_, end_ns_);
}

// A run that waits to be told when to start may be told again, so its window's end is not the recording's.
void Windows::schedule_close() {
  const bool may_open_again = options_.every_ns != 0 || options_.starts_paused;
  const int64_t close_ns = options_.duration_ns != 0 ? opened_ns_ + options_.duration_ns : kNever;
  next_change_ns_ = may_open_again ? close_ns : kNever;
  if (!may_open_again) end_ns_ = std::min(end_ns_, close_ns);
}

void Windows::on_time(int64_t now_ns) {
  if (!is_open_)
    return open(now_ns - next_change_ns_ < options_.duration_ns ? next_change_ns_ : now_ns, ring::kStopped);
  next_change_ns_ = options_.every_ns != 0 ? opened_ns_ + options_.every_ns : kNever;
  close();
}

ControlState Windows::on_request(ControlRequest request, int64_t now_ns) {
  if (recording_.has_ended()) return ControlState::kEnded;
  if (request == ControlRequest::kStart) open(now_ns, ring::kMayBeLong);
  if (request == ControlRequest::kStop) {
    next_change_ns_ = kNever;
    close();
    write_length();
    recording_.collector().flush();  // so that it can be read at once
  }
  return recording_.collector().is_any_started() ? ControlState::kStarted : ControlState::kStopped;
}

void Windows::conclude() {
  write_length();
  if (opened_ns_ != 0) return;
  recording_.collector().flush();  // the program may have started it itself
  if (recording_.collector().sampled_cpu_ns() == 0 && !std::exchange(has_told_of_no_window_, true))
    recording_.add_loss(losses::no_window());
}

void Windows::write_length() {
  if (!was_ever_closed_ && options_.duration_ns == 0) return;
  format::Batch batch;
  batch.facts = {{std::string(format::fact::kWindowNs),
                  std::to_string(measured_ns_ + (is_open_ ? monotonic_ns() - opened_ns_ : 0))}};
  recording_.store().write_own(std::move(batch));
}

void Windows::open(int64_t now_ns, uint32_t ended_pauses) {
  if (is_open_) measured_ns_ += now_ns - opened_ns_;
  is_open_ = true;
  opened_ns_ = now_ns;
  schedule_close();
  recording_.collector().change_pauses(0, ended_pauses);
}

void Windows::close() {
  if (is_open_) measured_ns_ += monotonic_ns() - opened_ns_;
  was_ever_closed_ = true;
  is_open_ = false;
  recording_.collector().change_pauses(ring::kStopped, 0);
}

}  // namespace wavelens::record
