#pragma once

#include "base/file.hpp"
#include "format/session.hpp"
#include "record/chore.hpp"
#include "record/gpu/devices.hpp"
#include "record/job/member.hpp"

namespace wavelens::record {

// Chooses the one recorder of a job that reads this machine's counters and those of its GPUs. It is whoever
// holds a socket in the abstract namespace, which the kernel frees however the holder ends. The others keep
// trying for it, and tell the holder through it which GPUs their ranks use.
class NodeDuty final : public Chore {
 public:
  NodeDuty(const JobMember& member, GpuDevices& devices);
  NodeDuty(const NodeDuty&) = delete;
  NodeDuty& operator=(const NodeDuty&) = delete;
  ~NodeDuty() override;

  bool is_ours() const { return is_ours_; }
  int64_t attend(int64_t now_ns) override;

 private:
  void report_devices() const;
  void hear_of_devices();

  std::string recording_;
  GpuDevices& devices_;
  uint64_t password_;  // for any user can reach the socket
  ring::SocketAddress address_;
  Fd socket_;
  bool is_ours_ = false;
  int64_t next_ns_ = 0;
  int64_t next_beat_ns_ = 0;
};

}  // namespace wavelens::record
