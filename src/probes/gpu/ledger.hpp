// For a probe whose vendor keeps no records, so that it follows the program's work itself.
#pragma once

#include <cerrno>

#include "base/hash.hpp"
#include "probes/gpu/tracer.hpp"

namespace wavelens::gpu {

// The probe's own doings, on whatever thread: they keep errno, and --heap, --io and --locks do not see them.
class Aside {
 public:
  explicit Aside(const Tracer& tracer) : host_(tracer.host()), was_quiet_(host_.set_quiet(true)) {}
  Aside(const Aside&) = delete;
  Aside& operator=(const Aside&) = delete;
  ~Aside() {
    host_.set_quiet(was_quiet_);
    errno = errno_;
  }

 private:
  const runtime::ProbeHost& host_;
  bool was_quiet_;
  int errno_ = errno;
};

// The same, holding a lock.
class Locked {
 public:
  Locked(const Tracer& tracer, pthread_mutex_t& mutex) : aside_(tracer), mutex_(mutex) {
    pthread_mutex_lock(&mutex_);
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { pthread_mutex_unlock(&mutex_); }

 private:
  Aside aside_;
  pthread_mutex_t& mutex_;
};

// How fast the ticks of the CPU's events go, measured from the first call of start().
class TickRate {
 public:
  void start(const runtime::ProbeHost& host) {
    if (first_.ticks == 0) first_ = read(host);
  }

  double ticks_per_ns(const runtime::ProbeHost& host) const {
    const TickReading now = read(host);
    if (now.ns - first_.ns < kMillisecond) return host.session->ticks_per_ms / double{kMillisecond};
    return static_cast<double>(now.ticks - first_.ticks) / static_cast<double>(now.ns - first_.ns);
  }

 private:
  static TickReading read(const runtime::ProbeHost& host) {
    return read_beside_ticks(host.ticks, monotonic_ns);
  }

  TickReading first_;
};

// Of a device that tells no address, by what else sets it apart.
inline DeviceKey device_named(std::string_view name, uint64_t index) {
  for (const char letter : name) index = mix_bits(index + 1) ^ static_cast<unsigned char>(letter);
  return ring::other_device(mix_bits(index));
}

}  // namespace wavelens::gpu
