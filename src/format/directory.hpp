// Where things are in a recording's directory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/vocabulary.hpp"

namespace wavelens::format {

// A recorder's own stream holds the facts and losses of the run, and the counters that belong to no one
// process. In a job, a tag sets apart the streams of recorders in containers, which may agree in all else.
std::string recorder_stream_path(const std::string& recording, std::string_view host, uint32_t pid,
                                 std::string_view tag = {});
std::string process_stream_path(const std::string& recording, const Process& process,
                                std::string_view tag = {});

// A stream may go on in numbered parts, of which the oldest may have been deleted. They sort after its own
// file, if it has one, and in order.
std::string part_path(const std::string& stream, uint64_t number);
// The path of the stream that a file is, or is a part of.
std::string stream_of(const std::string& path);

// In the recorder's stream once a part has been deleted: the time up to which events are gone.
constexpr std::string_view kDiscardedUntilFact = "discarded_until_ns";

std::string names_directory(const std::string& recording);
std::string names_path(const std::string& recording, std::string_view module_id);
// A GPU's code object, as it was loaded. It is put there whole, by renaming, before any chunk refers to it.
std::string code_object_path(const std::string& recording, std::string_view module_id);
// Raw thread traces and their code objects, which are opened as another tool's files are.
std::string thread_trace_directory(const std::string& recording);

// Where the recorders of a job's ranks come to terms. Readers need nothing in it.
std::string job_directory(const std::string& recording);
// Where `wavelens merge` keeps its results.
std::string merged_directory(const std::string& recording);

// All that there are, parts included, sorted.
std::vector<std::string> stream_paths(const std::string& recording);
std::vector<std::string> names_paths(const std::string& recording);

// Whether the path is a directory with a stream in it.
bool is_recording(const std::string& path);

}  // namespace wavelens::format
