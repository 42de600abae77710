#pragma once

#include <tsl/robin_map.h>

#include "base/hash.hpp"
#include "record/paths.hpp"

namespace wavelens::record::openmp {

// What becomes of the frames at the end of a stack that is inside the runtime.
enum class Tail : uint8_t { kDropped, kKept, kIdle, kBarrier, kTaskwait, kLock, kCount };

// Makes a stack read as if its thread had opened the region and called the body itself. The runtime's frames
// between the program's go, and on a worker so do those that started the thread.
class Grafts {
 public:
  explicit Grafts(Paths& paths) : paths_(paths) {}

  // `root` is the call path of the region that a worker is in, and 0 for any other thread.
  Path graft(KeptPath root, const Path& own, Tail tail);
  KeptPath graft(KeptPath root, KeptPath own, Tail tail);
  bool ends_in_runtime(const Path& own) { return start_of_tail(own) != own.size(); }

 private:
  enum class Owner : uint8_t { kProgram, kSystem, kRuntime, kProbe };

  static Owner find_owner(const Place& place);
  Owner owner_of(const Frame& frame);
  bool is_of_runtime(const Frame& frame) { return owner_of(frame) >= Owner::kRuntime; }
  size_t start_of_tail(const Path& own);
  void add_tail(Path& path, std::span<const Frame> frames, Tail tail, bool starts_thread);

  Paths& paths_;
  tsl::robin_map<uint64_t, Owner, MixedHash> owners_;  // by the address of a place
  tsl::robin_map<uint64_t, KeptPath, MixedHash> grafted_[static_cast<size_t>(Tail::kCount)];
};

}  // namespace wavelens::record::openmp
