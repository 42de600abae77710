// The tool for runtimes that have OMPT. They find it last in OMP_TOOL_LIBRARIES, so any other tool comes
// first.

#include <omp-tools.h>

#include <cerrno>
#include <optional>

#include "probes/openmp/output.hpp"

namespace wavelens::openmp {
namespace {

using runtime::site_of;

// A task's data while its thread runs another on top of it.
constexpr uint64_t kSuspended = 1;

constinit std::atomic<bool> has_had_league = false;

// LLVM's runtime puts each team of a league in a region of its own making, which has no code.
void on_parallel_begin(ompt_data_t*, const ompt_frame_t*, ompt_data_t* region, unsigned, int flags,
                       const void* code) {
  const bool is_league = (flags & ompt_parallel_league) != 0;
  if (is_league) has_had_league = true;
  region->value =
      is_league || (code == nullptr && has_had_league) ? 0 : output.fork(site_of(__builtin_frame_address(0)));
}

void on_parallel_end(ompt_data_t* region, ompt_data_t*, int flags, const void*) {
  if ((flags & ompt_parallel_league) == 0 && region->value != 0) output.join();
}

// A worker is told of the end only when it is next woken, so the join stands for that.
void on_implicit_task(ompt_scope_endpoint_t end, ompt_data_t* region, ompt_data_t* task, unsigned team_size,
                      unsigned, int flags) {
  if (end != ompt_scope_begin || (flags & ompt_task_initial) != 0 || region == nullptr) return;
  task->value = 0;
  output.begin_member(region->value, team_size);
}

void write_edge(ompt_scope_endpoint_t end, Construct construct, CallSite site) {
  if ((end & ompt_scope_begin) != 0) output.enter(construct, site);
  if ((end & ompt_scope_end) != 0) output.leave(construct);
}

void on_work(ompt_work_t kind, ompt_scope_endpoint_t end, ompt_data_t*, ompt_data_t*, uint64_t, const void*) {
  constexpr int kFirstLoopBySchedule = 10;  // from OpenMP 5.2
  constexpr int kLastLoopBySchedule = 13;
  const int number = kind;
  if (kind == ompt_work_loop || (number >= kFirstLoopBySchedule && number <= kLastLoopBySchedule))
    write_edge(end, Construct::kLoop, site_of(__builtin_frame_address(0)));
  if (kind == ompt_work_sections) write_edge(end, Construct::kSections, site_of(__builtin_frame_address(0)));
}

// The barrier that closes a region has no code on a worker, and no region at its end.
void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t end, ompt_data_t* region, ompt_data_t*,
             const void* code) {
  const bool is_for_tasks = kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup;
  if (kind == ompt_sync_region_reduction || kind == ompt_sync_region_barrier_teams) return;
  if (end == ompt_scope_end && region == nullptr && !is_for_tasks) return;
  const bool has_site =
      !is_for_tasks && code != nullptr && kind != ompt_sync_region_barrier_implicit_parallel;
  write_edge(end, is_for_tasks ? Construct::kTaskwait : Construct::kBarrier,
             has_site ? site_of(__builtin_frame_address(0)) : nullptr);
}

// An untied task gives way with the status with which others begin, and a cancelled one ends with no
// beginning.
void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
  if (prior == nullptr || next == nullptr) return;
  if (next->value == kSuspended) {
    next->value = 0;
    output.leave(Construct::kTask);
  } else if (status == ompt_task_switch || status == ompt_task_yield) {
    if (prior != next) prior->value = kSuspended;
    output.enter(Construct::kTask);
  }
}

std::optional<Construct> construct_of(ompt_mutex_t kind) {
  if (kind == ompt_mutex_lock || kind == ompt_mutex_nest_lock) return Construct::kLock;
  if (kind == ompt_mutex_critical) return Construct::kCritical;
  if (kind == ompt_mutex_ordered) return Construct::kOrdered;
  return std::nullopt;
}

void on_mutex_acquire(ompt_mutex_t kind, unsigned, unsigned, ompt_wait_id_t lock, const void*) {
  if (const auto construct = construct_of(kind))
    output.enter(*construct, site_of(__builtin_frame_address(0)), lock);
}

void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t, const void*) {
  if (const auto construct = construct_of(kind)) output.leave(*construct);
}

// Its owner has taken it again.
void on_nest_lock(ompt_scope_endpoint_t end, ompt_wait_id_t, const void*) {
  if (end == ompt_scope_begin) output.leave(Construct::kLock);
}

void on_target(ompt_target_t kind, ompt_scope_endpoint_t end, int, ompt_data_t*, ompt_id_t, const void*) {
  const bool runs_code = kind == ompt_target || kind == ompt_target_nowait;
  write_edge(end, runs_code ? Construct::kTarget : Construct::kTargetData,
             site_of(__builtin_frame_address(0)));
}

int initialize(ompt_function_lookup_t look_up, int, ompt_data_t*) {
  const auto set_callback = reinterpret_cast<ompt_set_callback_t>(look_up("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
  const auto set = [&](ompt_callbacks_t event, auto callback) {
    set_callback(event, reinterpret_cast<ompt_callback_t>(callback));
  };
  set(ompt_callback_parallel_begin, ompt_callback_parallel_begin_t{on_parallel_begin});
  set(ompt_callback_parallel_end, ompt_callback_parallel_end_t{on_parallel_end});
  set(ompt_callback_implicit_task, ompt_callback_implicit_task_t{on_implicit_task});
  set(ompt_callback_work, ompt_callback_work_t{on_work});
  set(ompt_callback_sync_region_wait, ompt_callback_sync_region_t{on_wait});
  set(ompt_callback_task_schedule, ompt_callback_task_schedule_t{on_task_schedule});
  set(ompt_callback_mutex_acquire, ompt_callback_mutex_acquire_t{on_mutex_acquire});
  set(ompt_callback_mutex_acquired, ompt_callback_mutex_t{on_mutex_acquired});
  set(ompt_callback_nest_lock, ompt_callback_nest_lock_t{on_nest_lock});
  set(ompt_callback_target, ompt_callback_target_t{on_target});
  return 1;
}

constinit ompt_start_tool_result_t tool{initialize, [](ompt_data_t*) {}, {}};

}  // namespace
}  // namespace wavelens::openmp

// LLVM's runtime starts Archer only if no other tool has, and ThreadSanitizer reports false races without it.
extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t* ompt_start_tool(unsigned, const char*) {
  using namespace wavelens::openmp;
  const int saved_errno = errno;
  const bool needs_archer = dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
  const bool is_recorded = output.connect();
  dlerror();
  errno = saved_errno;
  if (is_recorded && needs_archer) output.may_be_displaced = true;
  if (!is_recorded || needs_archer) return nullptr;
  output.has_started_ompt = true;
  return &tool;
}
