// Command lists. An immediate one runs each command as it is appended. A regular one is replayed, so each of
// its commands is a node, and has a run for each execution.
#pragma once

#include "probes/level_zero/runs.hpp"

namespace wavelens::level_zero {

// A command of a regular list, or with no node the copying of an event's timestamps before its reset.
struct Step {
  gpu::Command command;
  uint64_t node;
  ze_event_handle_t programs_event;
  Marker* marker;
  Run* run;  // while it is waited for
};

struct List {
  Context* context;
  Device* device;
  bool is_immediate;
  bool can_compute;
  bool is_untimed;      // its commands may run in ways that the probe does not follow
  bool is_overlapping;  // it was executed again before it had finished, and a wait did not help
  uint64_t untimed_commands;
  gpu::Vector<Step> steps;
};

// Null for one that was not seen being made.
List* find_list(ze_command_list_handle_t handle);

// Before a command is appended: gives it an event that will have its timestamps.
void before_append(ze_command_list_handle_t handle, ze_event_handle_t& signal, OpenCall& open);
// The command is of Kind::kNone if the call failed.
void after_append(ze_command_list_handle_t handle, const gpu::Command& command, OpenCall& open);

}  // namespace wavelens::level_zero
