// The recorder's side of sampling on events. Each term of each sampled event has a place in the session.
#pragma once

#include <span>
#include <vector>

#include "format/event_spec.hpp"
#include "record/events/event.hpp"
#include "record/topic.hpp"

namespace wavelens::record {

// They must fit.
void fill_event_specs(const std::vector<Event>& events, std::span<ring::EventSpec> specs);

void add_event_topic(TopicFactories& topics);

}  // namespace wavelens::record
