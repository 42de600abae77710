// The probes that stand in front of libc. Each exports an empty function, by which it is found.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

extern "C" [[gnu::weak, gnu::visibility("default")]] void wavelens_heap_probe();
extern "C" [[gnu::weak, gnu::visibility("default")]] void wavelens_io_probe();
extern "C" [[gnu::weak, gnu::visibility("default")]] void wavelens_locks_probe();
extern "C" [[gnu::weak, gnu::visibility("default")]] void wavelens_causal_probe();
extern "C" [[gnu::weak, gnu::visibility("default")]] void wavelens_trace_probe();  // this one starts it

namespace wavelens::runtime {

constexpr size_t kPreloadedProbeCount = 5;
constexpr size_t kHeapProbe = 0;

// An address in the code of each, or 0 for one that is not loaded.
inline std::array<uint64_t, kPreloadedProbeCount> preloaded_probes() {
  return {reinterpret_cast<uint64_t>(wavelens_heap_probe), reinterpret_cast<uint64_t>(wavelens_io_probe),
          reinterpret_cast<uint64_t>(wavelens_locks_probe), reinterpret_cast<uint64_t>(wavelens_causal_probe),
          reinterpret_cast<uint64_t>(wavelens_trace_probe)};
}

// The entry of the MPI probe, once that is loaded. It too stands between the program and a library.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] inline constinit std::atomic<void*> mpi_probe = nullptr;

// Changes whenever the program may have unloaded a library, after which an address may mean other code.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] inline constinit std::atomic<uint64_t> unloadings = 0;

}  // namespace wavelens::runtime
