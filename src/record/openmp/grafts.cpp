#include "record/openmp/grafts.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/text.hpp"
#include "format/openmp_names.hpp"

namespace wavelens::record::openmp {
namespace {

namespace names = format::openmp;

// A wheel's copy has a hash after its name.
constexpr std::string_view kRuntimes[] = {"libgomp",  "libomp.",  "libomp-",   "libomp5", "libomptarget",
                                          "libiomp5", "libnvomp", "libcraymp", "libxlsmp"};
// What a runtime calls in order to wait, and the probes that may stand in front of that.
constexpr std::string_view kSystem[] = {"libc.",      "libc-",  "libpthread",  "ld-",
                                        "linux-vdso", "[vdso]", "libwavelens_"};

// In the order of Tail.
constexpr std::string_view kTailLabels[] = {"",
                                            names::kRuntimeFrame,
                                            names::kIdleFrame,
                                            names::kBarrierFrame,
                                            names::kTaskwaitFrame,
                                            names::kLockFrame};

}  // namespace

Grafts::Owner Grafts::find_owner(const Place& place) {
  if (place.kind == format::LocationKind::kLabel) return Owner::kSystem;
  if (place.kind != format::LocationKind::kCode) return Owner::kProgram;
  const std::string name(base_name(place.module->path));
  const auto begins_name = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (begins_name("libwavelens_openmp")) return Owner::kProbe;
  if (std::any_of(std::begin(kRuntimes), std::end(kRuntimes), begins_name)) return Owner::kRuntime;
  return std::any_of(std::begin(kSystem), std::end(kSystem), begins_name) ? Owner::kSystem : Owner::kProgram;
}

Grafts::Owner Grafts::owner_of(const Frame& frame) {
  const auto key = reinterpret_cast<uint64_t>(frame.place);
  const auto known = owners_.find(key);
  return known != owners_.end() ? known->second : owners_[key] = find_owner(*frame.place);
}

// The first of the runtime's frames after the last of the program's, or the size if there is none.
size_t Grafts::start_of_tail(const Path& own) {
  size_t start = own.size();
  for (size_t i = own.size(); i > 0 && owner_of(own[i - 1]) != Owner::kProgram; --i) {
    if (is_of_runtime(own[i - 1])) start = i - 1;
  }
  return start;
}

void Grafts::add_tail(Path& path, std::span<const Frame> frames, Tail tail, bool starts_thread) {
  if (frames.empty() || tail == Tail::kDropped) return;
  path.push_back(paths_.label(kTailLabels[static_cast<size_t>(tail)]));
  if (tail != Tail::kKept) return;
  for (const Frame& frame : frames) {
    const Owner owner = owner_of(frame);
    if (owner == Owner::kSystem || (owner == Owner::kRuntime && !starts_thread)) path.push_back(frame);
  }
}

Path Grafts::graft(KeptPath root, const Path& own, Tail tail) {
  const auto is_runtime = [this](const Frame& frame) { return is_of_runtime(frame); };
  const auto first = std::find_if(own.begin(), own.end(), is_runtime);
  const auto last = own.begin() + static_cast<ptrdiff_t>(start_of_tail(own));
  if (first == own.end() && (own.empty() || own[0].place->kind == format::LocationKind::kLabel)) return own;
  const bool is_between_regions = tail == Tail::kIdle && first == last;
  const bool is_grafted = root != 0 && !is_between_regions;
  Path path = is_grafted ? paths_.frames_of(root) : Path();
  std::remove_copy_if(is_grafted && first != own.end() ? first : own.begin(), last, std::back_inserter(path),
                      is_runtime);
  const bool is_stale = tail == Tail::kIdle && !is_between_regions;  // the stack is from before the join
  add_tail(path, {last, own.end()}, is_stale ? Tail::kKept : tail, is_grafted && first == last);
  return path;
}

KeptPath Grafts::graft(KeptPath root, KeptPath own, Tail tail) {
  auto& known = grafted_[static_cast<size_t>(tail)];
  const uint64_t key = uint64_t{root} << 32 | own;
  if (const auto found = known.find(key); found != known.end()) return found->second;
  return known[key] = paths_.keep(graft(root, paths_.frames_of(own), tail));
}

}  // namespace wavelens::record::openmp
