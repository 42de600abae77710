#include "probes/level_zero/lists.hpp"

#include "probes/level_zero/newer_calls.hpp"

namespace wavelens::level_zero {
namespace {

using Handles = std::span<const ze_command_list_handle_t>;

// These are newer than some headers.
constexpr ze_command_list_flags_t kCloneable = 1U << 4;
constexpr uint32_t kMutableList = 0x00020016;

constexpr int64_t kLongestWait = kSecond;

gpu::HandleMap<List> lists;
// Of queues and immediate lists. A number goes with the handle, so those that come and go share a few tracks.
gpu::HandleMap<uint32_t> queue_numbers;
uint32_t queue_count = 0;

uint32_t number_of(const void* queue) {
  uint32_t* number = queue_numbers.find_or_add(queue);
  if (number != nullptr && *number == 0) *number = ++queue_count;
  return number == nullptr ? 0 : *number;
}

void add_list(ze_command_list_handle_t handle, List list, uint32_t group) {
  if (list.context == nullptr || list.device == nullptr) return;
  list.can_compute = group < 64 && (list.device->compute_groups >> group & 1) != 0;
  if (List* place = lists.find_or_add(handle)) *place = list;
}

void after_create(ze_command_list_create_params_t& params, OpenCall&, bool has_succeeded) {
  if (!has_succeeded) return;
  const ze_command_list_desc_t& asked = **params.pdesc;
  add_list(**params.pphCommandList,
           {.context = context_of(*params.phContext),
            .device = device_of(*params.phDevice),
            .is_untimed = (asked.flags & kCloneable) != 0 || has_extension(asked.pNext, kMutableList)},
           asked.commandQueueGroupOrdinal);
}

void after_create_immediate(ze_command_list_create_immediate_params_t& params, OpenCall&,
                            bool has_succeeded) {
  if (!has_succeeded) return;
  add_list(**params.pphCommandList, {context_of(*params.phContext), device_of(*params.phDevice), true},
           (*params.paltdesc)->ordinal);
}

void empty_list(ze_command_list_handle_t handle) {
  List* list = lists.find(handle);
  if (list == nullptr) return;
  for (const Step& step : list->steps) {
    poll_for_last_time(step.run);
    give_back(step.marker);
  }
  list->steps.release();
  list->untimed_commands = 0;
  list->is_overlapping = false;
}

void forget_list(ze_command_list_handle_t handle) {
  empty_list(handle);
  lists.erase(handle);
}

void before_context_goes(ze_context_destroy_params_t& params, OpenCall&) {
  Context* context = context_of(*params.phContext);
  if (context == nullptr) return;
  end_runs_in(*context);
  lists.for_each([&](const void* handle, const List& list) {
    if (list.context == context)
      forget_list(static_cast<ze_command_list_handle_t>(const_cast<void*>(handle)));
  });
  forget_context(*context);
}

// The event's run, if a reset would wipe out its timestamps before they have been read.
Run* run_at_risk(const Event* event) {
  return event == nullptr || event->run == nullptr || event->run->marker != nullptr || poll(*event->run)
             ? nullptr
             : event->run;
}

// Has the device copy the timestamps first. That takes a kernel, which a copy engine cannot run.
void before_device_reset(ze_command_list_append_event_reset_params_t& params, OpenCall&) {
  ze_command_list_handle_t handle = *params.phCommandList;
  List* list = lists.find(handle);
  Event* event = find_event(*params.phEvent);
  if (list == nullptr || event == nullptr || !event->has_timed_work || list->is_untimed) return;
  if ((list->is_immediate && run_at_risk(event) == nullptr) || !list->can_compute) return;
  Marker* marker = take_marker(*list->context);
  if (marker == nullptr) return;
  if (api.zeCommandListAppendQueryKernelTimestamps(handle, 1, params.phEvent, marker->copy, nullptr, nullptr,
                                                   0, nullptr) != ZE_RESULT_SUCCESS ||
      api.zeCommandListAppendBarrier(handle, marker->event, 0, nullptr) != ZE_RESULT_SUCCESS) {
    return give_back(marker);
  }
  if (list->is_immediate) return expect_copy(*event, marker, true);
  list->steps.push({.programs_event = *params.phEvent, .marker = marker});
}

bool has_finished(const List& list) {
  return std::all_of(list.steps.begin(), list.steps.end(),
                     [](const Step& step) { return step.run == nullptr || poll(*step.run); });
}

// A list has one event for each command, so one execution's timestamps must be read before the next. The wait
// is bounded, since the list may be waiting for this very thread.
void wait_for_last_execution(List& list) {
  const int64_t deadline = monotonic_ns() + kLongestWait;
  for (unsigned pause = 10; !list.is_overlapping && !has_finished(list); pause = std::min(2 * pause, 500U)) {
    list.is_overlapping = monotonic_ns() > deadline;
    pthread_mutex_unlock(&state_lock);
    const timespec time = to_timespec(pause * kMicrosecond);
    raw_syscall(SYS_nanosleep, &time, nullptr);
    pthread_mutex_lock(&state_lock);
  }
  for (const Step& step : list.steps) {
    if (step.run == nullptr) continue;
    cancel(*step.run);
    count_untimed(Untimed::kOverlapping);
  }
}

void begin_step(const List& list, Step& step, uint32_t queue, OpenCall& open) {
  if (list.is_overlapping)
    return count_untimed(Untimed::kOverlapping, step.node != 0 && open.is_measured ? 1 : 0);
  if (step.marker != nullptr) api.zeEventHostReset(step.marker->event);
  if (step.node != 0) {
    step.run = begin_run({step.command, list.context, list.device, queue, open.call.correlation,
                          open.start_ticks, step.node, step.programs_event, step.marker});
    if (step.run == nullptr) return;
    step.run->watchers[0] = &step.run;
    ++open.replayed;
  } else if (Event* event = find_event(step.programs_event); Run* run = run_at_risk(event)) {
    expect_copy(*event, step.marker, false);
    step.run = run;
    run->watchers[1] = &step.run;
  }
}

// In a pause too, or the next execution could not tell whose timestamps it sees.
void before_execution(const void* queue, Handles handles, OpenCall& open) {
  if (handles.data() == nullptr) return;
  for (const auto* handle = handles.data(); handle != handles.data() + handles.size(); ++handle) {
    List* list = lists.find(*handle);
    if (list == nullptr) continue;
    list->is_overlapping |= std::find(handles.data(), handle, *handle) != handle;
    wait_for_last_execution(*list);
    for (Step& step : list->steps) begin_step(*list, step, number_of(queue), open);
    if (open.is_measured) count_untimed(Untimed::kUnsupported, list->untimed_commands);
  }
}

void after_execution(Handles handles, OpenCall& open, bool has_succeeded) {
  open.call.has_work = has_succeeded && open.replayed != 0;
  if (has_succeeded || handles.data() == nullptr) return;
  for (ze_command_list_handle_t handle : handles) {
    const List* list = lists.find(handle);
    for (const Step& step : list == nullptr ? gpu::Vector<Step>{} : list->steps) {
      if (step.run != nullptr && step.run->correlation == open.call.correlation) cancel(*step.run);
    }
  }
}

template <class Params, auto Queue>
void watch_execution(const char* name) {
  watch<Params>(
      name, Recorded::kAsReplay,
      {[](Params& params, OpenCall& open) {
         before_execution(*(params.*Queue), {*params.pphCommandLists, *params.pnumCommandLists}, open);
       },
       [](Params& params, OpenCall& open, bool has_succeeded) {
         after_execution({*params.pphCommandLists, *params.pnumCommandLists}, open, has_succeeded);
       }});
}

template <class Params>
void watch_capture(const char* name) {
  watch<Params>(name, Recorded::kWithAllCalls, {nullptr, [](Params& params, OpenCall&, bool has_succeeded) {
                                                  List* list = lists.find(*params.phCommandList);
                                                  if (list != nullptr && has_succeeded)
                                                    list->is_untimed = !std::is_same_v<Params, EndCapture>;
                                                }});
}

}  // namespace

List* find_list(ze_command_list_handle_t handle) {
  return lists.find(handle);
}

// A regular list's commands are timed in a pause too, as it may be executed after it.
void before_append(ze_command_list_handle_t handle, ze_event_handle_t& signal, OpenCall& open) {
  const List* list = lists.find(handle);
  Event* event = event_of(signal);
  if (event != nullptr) event->is_stood_in_for = false;
  if (list == nullptr || list->is_untimed || (list->is_immediate && !open.is_measured)) return;
  open.programs_event = signal;
  if (event != nullptr && event->has_stamps) {
    event->has_timed_work = true;
  } else {
    open.marker = take_marker(*list->context);
    if (open.marker == nullptr) return;
    signal = open.marker->event;
  }
  open.is_timed = true;
  if (!list->is_immediate) return;
  open.run = begin_run({{},
                        list->context,
                        list->device,
                        number_of(handle),
                        open.call.correlation,
                        open.start_ticks,
                        0,
                        open.programs_event,
                        open.marker,
                        open.marker != nullptr});
}

void after_append(ze_command_list_handle_t handle, const gpu::Command& command, OpenCall& open) {
  const bool has_succeeded = command.kind != gpu::Command::Kind::kNone;
  open.call.bytes = command.bytes;
  if (has_succeeded && open.marker != nullptr && open.programs_event != nullptr)
    api.zeCommandListAppendBarrier(handle, open.programs_event, 0, nullptr);
  if (open.run != nullptr) {
    open.run->command = command;
    open.run->is_held = false;
    open.call.has_work = has_succeeded;
    if (!has_succeeded) cancel(*open.run);
    return;
  }
  if (!has_succeeded) return give_back(open.marker);
  List* list = lists.find(handle);
  if (list->is_immediate) return count_untimed(Untimed::kUnsupported, open.is_measured ? 1 : 0);
  const uint64_t node = open.call.correlation;
  if (open.is_timed && list->steps.push({command, node, open.programs_event, open.marker}))
    return tracer.note_graph_node(node);
  ++list->untimed_commands;
}

void watch_lists() {
  constexpr Recorded kMinor = Recorded::kWithAllCalls;
  watch<ze_context_destroy_params_t>("zeContextDestroy", kMinor, {before_context_goes});
  watch<ze_command_list_create_params_t>("zeCommandListCreate", kMinor, {nullptr, after_create});
  watch<ze_command_list_create_immediate_params_t>("zeCommandListCreateImmediate", kMinor,
                                                   {nullptr, after_create_immediate});
  watch<ze_command_list_reset_params_t>("zeCommandListReset", kMinor,
                                        {[](auto& params, OpenCall&) { empty_list(*params.phCommandList); }});
  watch<ze_command_list_destroy_params_t>(
      "zeCommandListDestroy", kMinor, {[](auto& params, OpenCall&) { forget_list(*params.phCommandList); }});
  watch<ze_command_list_append_event_reset_params_t>("zeCommandListAppendEventReset", Recorded::kAlways,
                                                     {before_device_reset});

  using Execute = ze_command_queue_execute_command_lists_params_t;
  watch_execution<Execute, &Execute::phCommandQueue>("zeCommandQueueExecuteCommandLists");
  watch_execution<AppendLists<0>, &AppendLists<0>::phCommandList>(
      "zeCommandListImmediateAppendCommandListsExp");
  watch_execution<AppendLists<1>, &AppendLists<1>::phCommandList>(
      "zeCommandListImmediateAppendCommandListsWithParameters");
  watch_capture<Capture<0>>("zeCommandListBeginGraphCaptureExt");
  watch_capture<Capture<1>>("zeCommandListBeginCaptureIntoGraphExt");
  watch_capture<EndCapture>("zeCommandListEndGraphCaptureExt");
}

}  // namespace wavelens::level_zero
