#include "record/faults/dump_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "base/file.hpp"
#include "format/gpu_plan.hpp"
#include "record/environment.hpp"
#include "record/machine.hpp"

namespace wavelens::record {
namespace {

// The program may change its directory.
std::string dump_directory(const std::string& recording) {
  char whole[PATH_MAX];
  return (realpath(recording.c_str(), whole) != nullptr ? whole : recording) + std::string("/dumps");
}

std::string cuda_file(const std::string& recording, const std::string& pid, std::string_view suffix) {
  return fmt::format("{}/cuda-{}-{}.{}", dump_directory(recording), host_name(), pid, suffix);
}

std::string request_file(const std::string& recording) {
  return fmt::format("{}/requests-{}-{}", dump_directory(recording), host_name(), getpid());
}

bool write_byte(const std::string& path, int flags) {
  const Fd file(open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | flags, 0666));
  return file && write_all(file.get(), "1") == 0;
}

}  // namespace

// The driver aborts the program after a dump unless it is told not to, and if it is told not to it can hide a
// fault from the program. So one run has dumps of faults, which abort, or of hangs, which do not.
void add_gpu_variables(const CatchOptions& options, const std::string& recording,
                       std::vector<std::string>& environment) {
  const auto set = [&](const char* name, const std::string& value) {
    set_variable(environment, name, value);
  };
  if (options.is_precise) {
    set("CUDA_LAUNCH_BLOCKING", "1");
    set("AMD_SERIALIZE_KERNEL", "3");  // HIP waits before and after each
  }
  if (options.dumps == CatchOptions::Dumps::kNone) return;
  const std::string directory = dump_directory(recording);
  if (directory.find_first_of("%\n") != std::string::npos) {
    throw Error("GPU dumps cannot be written under a path with % or a line feed in it",
                "Choose another place with -o.");
  }
  if (const int error = make_directories(directory)) throw system_error("cannot create " + directory, error);
  const bool is_of_hangs = options.dumps == CatchOptions::Dumps::kOfHangs;
  set("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", is_of_hangs ? "0" : "1");
  set("CUDA_ENABLE_USER_TRIGGERED_COREDUMP", is_of_hangs ? "1" : "0");
  set("CUDA_COREDUMP_GENERATION_FLAGS",
      std::string("skip_global_memory,skip_constbank_memory") + (is_of_hangs ? ",skip_abort" : ""));
  set("CUDA_COREDUMP_FILE", cuda_file(recording, "%p", "nvcudmp"));
  set("CUDA_COREDUMP_PIPE", cuda_file(recording, "%p", "pipe"));
  set(ring::kGpuPlanVariable, fmt::format("{} {}\n", ring::plan::kSnapshots, request_file(recording)));
}

std::string cuda_dump_path(const std::string& recording, uint32_t own_pid) {
  return cuda_file(recording, std::to_string(own_pid), "nvcudmp");
}

bool ask_cuda_for_dump(const std::string& recording, uint32_t own_pid) {
  return write_byte(cuda_file(recording, std::to_string(own_pid), "pipe"), 0);
}

void ask_probes_for_waves(const std::string& recording) {
  write_byte(request_file(recording), O_CREAT | O_APPEND);
}

}  // namespace wavelens::record
