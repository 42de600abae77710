// The first parameters of functions that newer loaders trace, so that a build against older headers serves
// them too. A number tells apart functions that start alike.
#pragma once

#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {

template <int Which>
struct AppendLists {
  ze_command_list_handle_t* phCommandList;
  uint32_t* pnumCommandLists;
  ze_command_list_handle_t** pphCommandLists;
};

template <int Which>
struct Capture {
  ze_command_list_handle_t* phCommandList;
};
using EndCapture = Capture<2>;

struct LaunchWithParameters {
  ze_command_list_handle_t* phCommandList;
  ze_kernel_handle_t* phKernel;
  const ze_group_count_t** ppGroupCounts;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
};

struct LaunchWithArguments {
  ze_command_list_handle_t* phCommandList;
  ze_kernel_handle_t* phKernel;
  const ze_group_count_t* pgroupCounts;
  const uint32_t* pgroupSizes;  // three
  void*** ppArguments;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
};

struct CopyWithParameters {
  ze_command_list_handle_t* phCommandList;
  void** pdstptr;
  const void** psrcptr;
  size_t* psize;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
};

struct FillWithParameters {
  ze_command_list_handle_t* phCommandList;
  void** pptr;
  const void** ppattern;
  size_t* ppattern_size;
  size_t* psize;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
};

}  // namespace wavelens::level_zero
