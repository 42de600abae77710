#include "record/topics/topics.hpp"

namespace wavelens::record {

void add_probe_topics(TopicFactories& topics) {
  topics[static_cast<size_t>(ring::Topic::kHeap)] = make_heap_reader;
  topics[static_cast<size_t>(ring::Topic::kIo)] = make_io_reader;
  topics[static_cast<size_t>(ring::Topic::kLock)] = make_lock_reader;
  topics[static_cast<size_t>(ring::Topic::kGpu)] = make_gpu_reader;
  topics[static_cast<size_t>(ring::Topic::kMpi)] = make_mpi_reader;
  topics[static_cast<size_t>(ring::Topic::kOpenMp)] = make_openmp_reader;
  topics[static_cast<size_t>(ring::Topic::kCrash)] = make_crash_reader;
  topics[static_cast<size_t>(ring::Topic::kAnnotation)] = annotation_readers();
}

}  // namespace wavelens::record
