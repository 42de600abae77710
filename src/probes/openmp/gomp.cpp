#include "probes/openmp/gomp.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/hash.hpp"
#include "probes/openmp/output.hpp"

#ifdef DLFO_EH_SEGMENT_TYPE
#pragma weak _dl_find_object  // from glibc 2.35
#endif

namespace wavelens::openmp {
namespace {

using Word = uintptr_t;
// All take integers and pointers, and none more than these. Those beyond what one takes are really its
// caller's variables, which other threads may be writing. They can be read, but a tail call would write them
// back.
using Entry = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
using Arguments = std::array<Word, 12>;
using Body = void (*)(void*);

enum class Role : uint8_t {
  kFork,                // every member starts in the construct
  kForkWithReductions,  // libgomp reads the first word of the body's data
  kBegin,
  kEnd,
  kEndAndWait,
  kSpan,  // the construct lasts as long as the call
  kLock,  // the same, and the first argument is the lock
  kMakeTask,
  kMakeTasksAndWait,  // unless its flags say nogroup
};

struct Function {
  std::string_view name;
  Role role;
  Construct construct = Construct::kParallel;
};

constexpr Function kFunctions[] = {
    {"GOMP_parallel", Role::kFork},
    {"GOMP_parallel_reductions", Role::kForkWithReductions},
    {"GOMP_parallel_sections", Role::kFork, Construct::kSections},
    {"GOMP_parallel_loop_static", Role::kFork},
    {"GOMP_parallel_loop_dynamic", Role::kFork, Construct::kLoop},
    {"GOMP_parallel_loop_guided", Role::kFork, Construct::kLoop},
    {"GOMP_parallel_loop_runtime", Role::kFork, Construct::kLoop},
    {"GOMP_parallel_loop_nonmonotonic_dynamic", Role::kFork, Construct::kLoop},
    {"GOMP_parallel_loop_nonmonotonic_guided", Role::kFork, Construct::kLoop},
    {"GOMP_parallel_loop_nonmonotonic_runtime", Role::kFork, Construct::kLoop},
    {"GOMP_parallel_loop_maybe_nonmonotonic_runtime", Role::kFork, Construct::kLoop},
    {"GOMP_loop_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_nonmonotonic_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_nonmonotonic_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_nonmonotonic_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_maybe_nonmonotonic_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ordered_static_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ordered_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ordered_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ordered_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_nonmonotonic_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_nonmonotonic_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_nonmonotonic_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_maybe_nonmonotonic_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ordered_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_doacross_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_ordered_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_doacross_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_doacross_static_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_doacross_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_doacross_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_doacross_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_ordered_static_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_ordered_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_ordered_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_ordered_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_doacross_static_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_doacross_dynamic_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_doacross_guided_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_ull_doacross_runtime_start", Role::kBegin, Construct::kLoop},
    {"GOMP_loop_end", Role::kEndAndWait, Construct::kLoop},
    {"GOMP_loop_end_cancel", Role::kEndAndWait, Construct::kLoop},
    {"GOMP_loop_end_nowait", Role::kEnd, Construct::kLoop},
    {"GOMP_sections_start", Role::kBegin, Construct::kSections},
    {"GOMP_sections2_start", Role::kBegin, Construct::kSections},
    {"GOMP_sections_end", Role::kEndAndWait, Construct::kSections},
    {"GOMP_sections_end_cancel", Role::kEndAndWait, Construct::kSections},
    {"GOMP_sections_end_nowait", Role::kEnd, Construct::kSections},
    {"GOMP_barrier", Role::kSpan, Construct::kBarrier},
    {"GOMP_barrier_cancel", Role::kSpan, Construct::kBarrier},
    {"GOMP_single_copy_start", Role::kSpan, Construct::kBarrier},
    {"GOMP_task", Role::kMakeTask},
    {"GOMP_taskloop", Role::kMakeTasksAndWait, Construct::kTaskwait},
    {"GOMP_taskloop_ull", Role::kMakeTasksAndWait, Construct::kTaskwait},
    {"GOMP_taskwait", Role::kSpan, Construct::kTaskwait},
    {"GOMP_taskwait_depend", Role::kSpan, Construct::kTaskwait},
    {"GOMP_taskgroup_end", Role::kSpan, Construct::kTaskwait},
    {"GOMP_critical_start", Role::kSpan, Construct::kCritical},
    {"GOMP_critical_name_start", Role::kLock, Construct::kCritical},
    {"GOMP_ordered_start", Role::kSpan, Construct::kOrdered},
    {"omp_set_lock", Role::kLock, Construct::kLock},
    {"omp_set_lock_", Role::kLock, Construct::kLock},
    {"omp_set_nest_lock", Role::kLock, Construct::kLock},
    {"omp_set_nest_lock_", Role::kLock, Construct::kLock},
    {"GOMP_target_ext", Role::kSpan, Construct::kTarget},
    {"GOMP_target_data_ext", Role::kSpan, Construct::kTargetData},
    {"GOMP_target_end_data", Role::kSpan, Construct::kTargetData},
    {"GOMP_target_update_ext", Role::kSpan, Construct::kTargetData},
    {"GOMP_target_enter_exit_data", Role::kSpan, Construct::kTargetData},
};
constexpr size_t kFunctionCount = std::size(kFunctions);

struct Copy {
  int (*team_size)();
  Entry entries[kFunctionCount];
};
constinit Copy copies[kMostCopies] = {};

Word call(Entry entry, const Arguments& a) {
  return entry(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

// What the team gets in place of the body's data. It is one cache line, which every member has to fetch.
struct alignas(64) Region {
  Word reductions;
  Body body;
  void* data;
  uint64_t number;
  int (*team_size)();
  Construct construct;
};

void run_member(void* pointer) {
  const Region region = *static_cast<const Region*>(pointer);
  const int team_size = region.team_size();
  output.begin_member(region.number, team_size);
  if (region.construct != Construct::kParallel) output.enter(region.construct);
  region.body(region.data);
  if (team_size > 1) output.enter(Construct::kBarrier);
}

// See kOpenMpBodyBias. After a tail call, the return address may be in another library than the body.
uint32_t place_of_body([[maybe_unused]] Word body, [[maybe_unused]] CallSite site) {
#ifdef DLFO_EH_SEGMENT_TYPE
  dl_find_object object;
  if (_dl_find_object == nullptr || _dl_find_object(reinterpret_cast<void*>(body), &object) != 0) return 0;
  const auto start = reinterpret_cast<Word>(object.dlfo_map_start);
  const Word size = reinterpret_cast<Word>(object.dlfo_map_end) - start;
  const Word caller = output.return_address_at(site);
  if (caller - start < size && size < ring::kOpenMpBodyBias)
    return static_cast<uint32_t>(body - caller + ring::kOpenMpBodyBias);
#endif
  return 0;
}

Word run_region(const Copy& copy, size_t index, Arguments& arguments, CallSite site) {
  const Function& function = kFunctions[index];
  void* data = reinterpret_cast<void*>(arguments[1]);
  Region region{function.role == Role::kForkWithReductions ? *static_cast<Word*>(data) : 0,
                reinterpret_cast<Body>(arguments[0]),
                data,
                output.fork(site, place_of_body(arguments[0], site)),
                copy.team_size,
                function.construct};
  arguments[0] = reinterpret_cast<Word>(run_member);
  arguments[1] = reinterpret_cast<Word>(&region);
  const Word result = call(copy.entries[index], arguments);
  output.join();
  return result;
}

// libgomp copies a task's data and writes into it, so that must stay as it is. Each body instead gets a
// function of its own that knows it.
constexpr size_t kMostTaskBodies = 1024;
constinit std::atomic<Word> task_bodies[kMostTaskBodies] = {};

// Tasks nest as deeply as the program recurses, so whatever stays on the stack under one is kept small.
[[gnu::noinline]] void enter_without_path(Construct construct) {
  output.enter(construct);
}

[[gnu::noinline]] void leave(Construct construct) {
  output.leave(construct);
}

[[gnu::noinline]] void run_task(void* data, size_t slot) {
  enter_without_path(Construct::kTask);
  reinterpret_cast<Body>(task_bodies[slot].load(std::memory_order_relaxed))(data);
  leave(Construct::kTask);
}

template <size_t kSlot>
void run_task_in(void* data) {
  run_task(data, kSlot);
}

constexpr auto kTaskRunners = []<size_t... kSlots>(std::index_sequence<kSlots...>) {
  return std::array<Body, kMostTaskBodies>{run_task_in<kSlots>...};
}
(std::make_index_sequence<kMostTaskBodies>());

[[gnu::noinline]] Word runner_of(Word body) {
  constexpr size_t kMostTries = 64;
  for (size_t tries = 0, home = mix_bits(body); tries < kMostTries; ++tries) {
    const size_t slot = (home + tries) % kMostTaskBodies;
    Word known = task_bodies[slot].load(std::memory_order_acquire);
    if (known == 0 && task_bodies[slot].compare_exchange_strong(known, body)) known = body;
    if (known == body) return reinterpret_cast<Word>(kTaskRunners[slot]);
  }
  static constinit std::atomic<bool> has_reported = false;
  if (!has_reported.exchange(true)) {
    output.report(
        "some OpenMP tasks count as waiting, because the program has over a thousand task constructs",
        "Run it on LLVM's runtime, with LD_PRELOAD=libomp.so.5.");
  }
  return body;
}

[[gnu::noinline]] Word pass_on(const Copy& copy, size_t index, Arguments& arguments, CallSite site) {
  const auto& [name, role, construct] = kFunctions[index];
  if (role == Role::kFork || role == Role::kForkWithReductions)
    return run_region(copy, index, arguments, site);
  if (role == Role::kMakeTasksAndWait) {
    constexpr Word kNoGroup = 1 << 11;
    arguments[0] = runner_of(arguments[0]);
    if ((arguments[5] & kNoGroup) != 0) return call(copy.entries[index], arguments);
  }
  if (role == Role::kBegin) output.enter(construct, site);
  if (role == Role::kEnd || role == Role::kEndAndWait) output.leave(construct);
  if (role == Role::kBegin || role == Role::kEnd) return call(copy.entries[index], arguments);

  const Construct during = role == Role::kEndAndWait ? Construct::kBarrier : construct;
  const Entry entry = copy.entries[index];
  output.enter(during, during == Construct::kTaskwait ? nullptr : site,
               role == Role::kLock ? arguments[0] : reinterpret_cast<Word>(entry));
  const Word result = call(entry, arguments);
  output.leave(during);
  return result;
}

// For those that take one argument at most.
[[gnu::noinline]] Word wait_for_tasks(Word argument, Entry entry) {
  enter_without_path(Construct::kTaskwait);
  reinterpret_cast<void (*)(Word)>(reinterpret_cast<void*>(entry))(argument);
  leave(Construct::kTaskwait);
  return 0;
}

template <size_t kNumber>
Word wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l) {
  constexpr size_t kIndex = kNumber % kFunctionCount;
  constexpr Function kFunction = kFunctions[kIndex];
  const Copy& copy = copies[kNumber / kFunctionCount];
  if constexpr (kFunction.role == Role::kMakeTask) {
    using MakeTask = void (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    reinterpret_cast<MakeTask>(reinterpret_cast<void*>(copy.entries[kIndex]))(runner_of(a), b, c, d, e, f, g,
                                                                              h, i, j);
    return 0;  // so that it is no tail call
  } else if constexpr (kFunction.role == Role::kSpan && kFunction.construct == Construct::kTaskwait) {
    return wait_for_tasks(a, copy.entries[kIndex]);
  } else {
    Arguments arguments{a, b, c, d, e, f, g, h, i, j, k, l};
    return pass_on(copy, kIndex, arguments, runtime::site_of(__builtin_frame_address(0)));
  }
}

constexpr auto kWrappers = []<size_t... kNumbers>(std::index_sequence<kNumbers...>) {
  return std::array<Entry, sizeof...(kNumbers)>{wrapper<kNumbers>...};
}
(std::make_index_sequence<kMostCopies * kFunctionCount>());

size_t index_of(std::string_view name) {
  const auto is_it = [&](const Function& function) { return function.name == name; };
  return std::find_if(std::begin(kFunctions), std::end(kFunctions), is_it) - std::begin(kFunctions);
}

}  // namespace

bool is_wrapped(std::string_view name) {
  return index_of(name) != kFunctionCount;
}

void begin_copy(size_t copy, int (*team_size)()) {
  copies[copy] = {team_size, {}};
}

void* wrap(size_t copy, std::string_view name, void* function) {
  const size_t index = index_of(name);
  Entry& entry = copies[copy].entries[index];
  if (entry == nullptr) entry = reinterpret_cast<Entry>(function);
  return entry == function ? reinterpret_cast<void*>(kWrappers[copy * kFunctionCount + index]) : nullptr;
}

}  // namespace wavelens::openmp
