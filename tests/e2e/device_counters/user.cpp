// Tells the recorder of GPUs on the given buses, as a probe does, and then sleeps. usage: user MILLISECONDS
// BUS...
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "format/gpu_records.hpp"
#include "runtime/probe_host.hpp"

int main(int count, char** words) {
  using namespace wavelens;
  const auto* host = static_cast<const runtime::ProbeHost*>(dlsym(RTLD_DEFAULT, runtime::kProbeHostSymbol));
  for (int index = 2; index < count; ++index) {
    const uint64_t key = ring::pci_device(0xFFFE, std::strtoul(words[index], nullptr, 10), 0);
    host->write_gpu_event(event_head(ring::GpuEvent::kDevice, host->ticks()), "Model", {&key, 1}, {}, {});
  }
  return usleep(1000 * std::strtoul(words[1], nullptr, 10));
}
