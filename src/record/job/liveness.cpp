#include "record/job/liveness.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"
#include "format/directory.hpp"
#include "record/control.hpp"
#include "record/machine.hpp"

namespace wavelens::record {
namespace {

constexpr std::string_view kPrefix = "alive-";

std::string own_heart() {
  return std::string(kPrefix) + to_hex(host_name());
}

std::string in_job(const std::string& recording, const std::string& name) {
  return fmt::format("{}/{}", format::job_directory(recording), name);
}

}  // namespace

void beat_heart(const std::string& recording) {
  const Fd file(
      open(in_job(recording, own_heart()).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  futimens(file.get(), nullptr);
}

void stop_heart(const std::string& recording) {
  unlink(in_job(recording, own_heart()).c_str());
}

bool is_being_recorded(const std::string& recording) {
  const std::vector<std::string> names = list_directory(format::job_directory(recording));
  return has_recorder_here(recording) ||
         std::any_of(names.begin(), names.end(), [&](const std::string& name) {
           return name.starts_with(kPrefix) && name != own_heart() &&
                  was_changed_within(in_job(recording, name), 6 * kHeartbeatInterval);
         });
}

// Opening a file makes a network file system fetch its attributes anew.
bool was_changed_within(const std::string& path, int64_t span_ns) {
  struct stat status {};
  return fstat(open_regular_file(path).get(), &status) == 0 &&
         std::abs(clock_ns(CLOCK_REALTIME) - to_ns(status.st_mtim)) < span_ns;
}

}  // namespace wavelens::record
