#pragma once

#include "record/topic.hpp"

namespace wavelens::record {

// The readers of what the runtime's own probes write.
void add_probe_topics(TopicFactories& topics);

}  // namespace wavelens::record
