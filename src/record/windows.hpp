#pragma once

#include "record/chore.hpp"
#include "record/control.hpp"
#include "record/options.hpp"

namespace wavelens::record {

class Recording;

// The ring::Pause bits that a run starts with.
uint8_t first_pauses(const WindowOptions& options);

// Starts and stops the measuring in all processes, by the clock and on request.
class Windows final : public Chore {
 public:
  explicit Windows(Recording& recording);

  int64_t attend(int64_t now_ns) override;
  void add_waits(std::vector<pollfd>& waits) const override { control_.add_waits(waits); }
  void conclude() override;

 private:
  void on_time(int64_t now_ns);
  ControlState on_request(ControlRequest request, int64_t now_ns);
  void open(int64_t now_ns, uint32_t ended_pauses);
  void close();
  void schedule_close();
  void write_length();

  Recording& recording_;
  const WindowOptions& options_;
  ControlListener control_;
  bool is_open_ = false;
  bool was_ever_closed_ = false;
  bool has_told_of_no_window_ = false;
  int64_t opened_ns_ = 0;
  int64_t measured_ns_ = 0;  // in the windows that have closed
  int64_t next_change_ns_ = kNever;
  int64_t end_ns_ = kNever;
};

}  // namespace wavelens::record
