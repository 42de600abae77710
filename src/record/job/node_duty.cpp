#include "record/job/node_duty.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "format/elf_image.hpp"
#include "record/control.hpp"
#include "record/job/liveness.hpp"
#include "record/machine.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kInterval = 200 * kMillisecond;

struct DeviceInUse {
  uint64_t password;
  ring::DeviceKey key;
  char model[128];
};

// Containers with host names of their own are machines of their own in the recording.
ring::SocketAddress address_for(const Seat& seat) {
  const std::string host = host_name();
  const std::string name = fmt::format("wavelens-node-{}-{}-{:x}", directory_id(seat.recording),
                                       seat.launch_number, format::hash_bytes(host.data(), host.size()));
  return {name.data(), name.size(), true};
}

}  // namespace

NodeDuty::NodeDuty(const JobMember& member, GpuDevices& devices)
    : recording_(member.seat().recording),
      devices_(devices),
      password_(format::hash_bytes(member.launch().data(), member.launch().size())),
      address_(address_for(member.seat())),
      socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {}

NodeDuty::~NodeDuty() {
  if (is_ours_) stop_heart(recording_);
}

int64_t NodeDuty::attend(int64_t now_ns) {
  if (now_ns < next_ns_) return next_ns_;
  next_ns_ = now_ns + kInterval;
  // Where there can be no such socket, counters that are read twice are better than none.
  is_ours_ = is_ours_ ||
             bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address_.address), address_.size) == 0 ||
             errno != EADDRINUSE;
  is_ours_ ? hear_of_devices() : report_devices();
  if (is_ours_ && now_ns >= next_beat_ns_) {
    next_beat_ns_ = now_ns + kHeartbeatInterval;
    beat_heart(recording_);
  }
  return next_ns_;
}

// Again and again, for the holder's queue may be full, and the holder may change.
void NodeDuty::report_devices() const {
  for (const auto& [key, device] : devices_.in_use()) {
    if ((key & ring::kPciDevices) == 0) continue;
    DeviceInUse message{password_, key, {}};
    device.model.copy(message.model, sizeof message.model - 1);
    sendto(socket_.get(), &message, sizeof message, MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address_.address), address_.size);
  }
}

void NodeDuty::hear_of_devices() {
  constexpr int kMostMessages = 1024;
  DeviceInUse message{};
  for (int i = 0; i < kMostMessages && recv(socket_.get(), &message, sizeof message, 0) == sizeof message;
       ++i) {
    if (message.password != password_) continue;
    const std::string_view model(message.model, strnlen(message.model, sizeof message.model));
    if (!model.empty() || !devices_.in_use().contains(message.key)) devices_.describe(message.key, model);
  }
}

}  // namespace wavelens::record
