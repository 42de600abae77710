#include "record/windows.hpp"

#include "record/recording.hpp"

namespace wavelens::record {

Windows::Windows(Recording& recording)
    : recording_(recording), options_(recording.options().windows), control_(recording.store().directory()) {
  const int64_t start_ns = recording.clock().start_monotonic_ns();
  if (options_.delay_ns != 0) next_change_ns_ = start_ns + options_.delay_ns;
  was_ever_closed_ = starts_stopped(options_);
  if (was_ever_closed_) return;
  is_open_ = true;
  opened_ns_ = start_ns;
  if (options_.duration_ns != 0) next_change_ns_ = start_ns + options_.duration_ns;
}

int64_t Windows::attend(int64_t now_ns) {
  control_.serve([&](ControlRequest request) { return on_request(request, now_ns); });
  if (now_ns >= next_change_ns_) on_time(now_ns);
  return next_change_ns_;
}

// A run that waits to be told when to start may be told again, so its window's end is not the recording's.
void Windows::on_time(int64_t now_ns) {
  if (!is_open_) return open(now_ns - next_change_ns_ < options_.duration_ns ? next_change_ns_ : now_ns);
  next_change_ns_ = options_.every_ns != 0 ? opened_ns_ + options_.every_ns : kNever;
  if (options_.every_ns == 0 && !options_.starts_paused) return recording_.end_early();
  close();
}

ControlState Windows::on_request(ControlRequest request, int64_t now_ns) {
  if (recording_.has_ended()) return ControlState::kEnded;
  if (request == ControlRequest::kStart) open(now_ns);
  if (request == ControlRequest::kStop) {
    next_change_ns_ = kNever;
    close();
    conclude();
    recording_.collector().flush();  // so that it can be read at once
  }
  return recording_.collector().is_any_started() ? ControlState::kStarted : ControlState::kStopped;
}

void Windows::conclude() {
  if (!was_ever_closed_ && options_.duration_ns == 0) return;
  format::Batch batch;
  batch.facts = {{std::string(format::fact::kWindowNs),
                  std::to_string(measured_ns_ + (is_open_ ? monotonic_ns() - opened_ns_ : 0))}};
  recording_.store().write_own(std::move(batch));
}

void Windows::open(int64_t now_ns) {
  if (is_open_) measured_ns_ += now_ns - opened_ns_;
  is_open_ = true;
  opened_ns_ = now_ns;
  next_change_ns_ = options_.duration_ns != 0 ? now_ns + options_.duration_ns : kNever;
  recording_.collector().set_stopped(false);
}

void Windows::close() {
  if (is_open_) measured_ns_ += monotonic_ns() - opened_ns_;
  was_ever_closed_ = true;
  is_open_ = false;
  recording_.collector().set_stopped(true);
}

}  // namespace wavelens::record
