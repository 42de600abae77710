#include "base/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/silence.hpp"
#include "base/text.hpp"

namespace wavelens {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

thread_local const ProgressWatcher* watcher = nullptr;
thread_local bool is_silent = false;

// One write, so that a message is not torn apart by the profiled program's own output.
void write_stderr(std::string_view text) {
  [[maybe_unused]] const int nowhere_to_report = write_all(STDERR_FILENO, text);
}

}  // namespace

Silence::Silence(bool is_on) : was_on_(std::exchange(is_silent, is_silent || is_on)) {}

Silence::~Silence() {
  is_silent = was_on_;
}

void tell(std::string_view message, std::string_view remedy) {
  if (is_silent) return;
  std::string text = "wavelens: " + printable(message) + "\n";
  if (!remedy.empty()) text += "  " + printable(remedy) + "\n";
  write_stderr(text);
}

Progress::Progress(std::string task) : task_(std::move(task)), next_update_ns_(monotonic_ns() + kSecond) {}

Progress::~Progress() {
  if (line_is_open_) write_stderr(kEraseLine);
}

void Progress::update(uint64_t done, uint64_t total, std::string_view detail) {
  if (watcher != nullptr) {
    watcher->hear_(task_, done, total);
    if (watcher->shown_on_ == ProgressWatcher::Stderr::kNot) return;
  }
  const int64_t now = monotonic_ns();
  if (now < next_update_ns_) return;
  line_is_open_ = isatty(STDERR_FILENO) != 0;
  next_update_ns_ = now + (line_is_open_ ? 100 * kMillisecond : 5 * kSecond);
  const std::string line = fmt::format("wavelens: {}: {}% {}", task_, total == 0 ? 0 : done * 100 / total,
                                       printable(detail.substr(0, 40)));
  write_stderr(line_is_open_ ? std::string(kEraseLine) + line : line + "\n");
}

ProgressWatcher::ProgressWatcher(Hear hear, Stderr shown_on)
    : hear_(std::move(hear)), shown_on_(shown_on), outer_(std::exchange(watcher, this)) {}

ProgressWatcher::~ProgressWatcher() {
  watcher = outer_;
}

}  // namespace wavelens
