#pragma once

#include "record/topic.hpp"

namespace wavelens::record {

// The readers of what the runtime's own probes write.
void add_probe_topics(TopicFactories& topics);

std::unique_ptr<TopicReader> make_heap_reader(ProcessBatch& out);
std::unique_ptr<TopicReader> make_io_reader(ProcessBatch& out);
std::unique_ptr<TopicReader> make_lock_reader(ProcessBatch& out);
std::unique_ptr<TopicReader> make_crash_reader(ProcessBatch& out);
std::unique_ptr<TopicReader> make_gpu_reader(ProcessBatch& out);
std::unique_ptr<TopicReader> make_mpi_reader(ProcessBatch& out);
std::unique_ptr<TopicReader> make_openmp_reader(ProcessBatch& out);
TopicFactory annotation_readers();

}  // namespace wavelens::record
