#include "record/topics/topics.hpp"

namespace wavelens::record {

void add_probe_topics(TopicFactories&) {}

}  // namespace wavelens::record
