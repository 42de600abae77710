#include "record/gpu/trace_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

#include "format/directory.hpp"

namespace wavelens::record {
namespace {

constexpr char kLosses[] = "thread trace";

}  // namespace

void GpuTraceFiles::add_trace(const ring::GpuTracePiece& piece, std::string_view bytes) {
  add(fmt::format("{}_shader_engine_{}_{}.att", piece.gpu, piece.engine, piece.dispatch), piece.offset,
      piece.whole_size, bytes);
}

void GpuTraceFiles::add_code(const ring::GpuCodePiece& piece, std::string_view bytes) {
  add(fmt::format("code_object_id_{}.out", piece.code), piece.offset, piece.whole_size, bytes);
}

std::string GpuTraceFiles::path_of(std::string_view name) const {
  return fmt::format("{}/{}_{}", format::thread_trace_directory(out_.run.directory), out_.identity.pid, name);
}

// A file ends at a piece that was dropped, since the rest could not be decoded.
void GpuTraceFiles::add(const std::string& name, uint64_t offset, uint64_t whole_size,
                        std::string_view bytes) {
  int error = 0;
  if (offset == 0) {
    error = make_directories(format::thread_trace_directory(out_.run.directory));
    Fd file(open(path_of(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (error == 0 && !file) error = errno;
    unfinished_[name] = {std::move(file)};
  }
  const auto found = unfinished_.find(name);
  if (found == unfinished_.end() || found->second.size != offset) return;
  if (error == 0) error = write_all(found->second.file.get(), bytes);
  if (error != 0) {
    out_.builder.add_loss({kLosses,
                           fmt::format("a thread trace's file was not stored: {}", std::strerror(error)),
                           "Record where there is more room, or trace fewer launches.", 1});
  }
  found->second.size += bytes.size();
  if (error != 0 || found->second.size >= whole_size) unfinished_.erase(found);
}

void GpuTraceFiles::finish() {
  if (unfinished_.empty()) return;
  out_.builder.add_loss({kLosses, "a thread trace's file is cut off, because the rest never reached wavelens",
                         "Let the program end by exit, or choose a smaller --gpu-trace-buffer.",
                         unfinished_.size()});
  unfinished_.clear();
}

}  // namespace wavelens::record
