#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace wavelens {

// Writes "wavelens: <message>" and then the remedy, if any, to stderr. Both are made safe for a terminal.
void tell(std::string_view message, std::string_view remedy = {});

// Shows how far long work has got, on stderr. Work that ends within a second shows nothing. A terminal gets
// one line that is rewritten and finally erased; a log file gets a line every few seconds.
class Progress {
 public:
  explicit Progress(std::string task);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Cheap enough to call for every item.
  void update(uint64_t done, uint64_t total, std::string_view detail = {});

 private:
  std::string task_;
  int64_t next_update_ns_;
  bool line_is_open_ = false;
};

// While it lives, it hears of every Progress on its thread. It may throw, to abandon the work.
class ProgressWatcher {
 public:
  using Hear = std::function<void(std::string_view task, uint64_t done, uint64_t total)>;
  enum class Stderr { kToo, kNot };

  ProgressWatcher(Hear hear, Stderr shown_on);
  ProgressWatcher(const ProgressWatcher&) = delete;
  ProgressWatcher& operator=(const ProgressWatcher&) = delete;
  ~ProgressWatcher();

 private:
  friend class Progress;

  Hear hear_;
  Stderr shown_on_;
  const ProgressWatcher* outer_;
};

}  // namespace wavelens
