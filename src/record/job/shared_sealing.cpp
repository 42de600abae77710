#include "record/job/shared_sealing.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "record/job/hits_file.hpp"
#include "record/job/shared_files.hpp"

namespace wavelens::record {
namespace {

using Seal = std::function<void(Hits&)>;

std::string lease_path(const JobMember& member) {
  return member.seat().shared() + "/sealing";
}

std::string hits_directory(const JobMember& member) {
  return member.seat().shared() + "/hits";
}

// It was deleted, or lies in a container or among this machine's temporary files.
bool may_be_out_of_others_reach(const ModuleHits& hits, const std::string& recording) {
  const std::string& path = hits.module.path;
  struct stat held {};
  struct stat found {};
  if (!path.starts_with('/') || fstat(hits.fd, &held) != 0) return false;
  if (stat(path.c_str(), &found) != 0 || found.st_ino != held.st_ino || found.st_dev != held.st_dev)
    return true;
  const bool is_temporary =
      path.starts_with("/tmp/") || path.starts_with("/var/tmp/") || path.starts_with("/dev/shm/");
  return is_temporary && stat(recording.c_str(), &found) == 0 && found.st_dev != held.st_dev;
}

// A process's generated code has a names file of its own.
void seal_generated_code(Hits& hits, const Seal& seal) {
  Hits generated;
  for (auto entry = hits.begin(); entry != hits.end();) {
    const auto current = entry++;
    if (current->second.module.kind == format::ModuleKind::kJit) generated.insert(hits.extract(current));
  }
  if (!generated.empty()) seal(generated);
}

// The last rank has these too if it runs the same program, but it may not. So the first to end with one seals
// its own part of it.
void seal_private_files(const JobMember& member, const Hits& hits, const Seal& seal) {
  Hits ours;
  for (const auto& [id, module] : hits) {
    if (may_be_out_of_others_reach(module, member.seat().recording) && member.is_first_to("module-" + id))
      ours.emplace(id, module);
  }
  if (ours.empty()) return;
  const int64_t deadline_ns = monotonic_ns() + 3 * kSecond;
  while (!take_names_lease(member)) {
    if (monotonic_ns() >= deadline_ns) return;
    usleep(20'000);
  }
  seal(ours);
  return_names_lease(member);
}

std::vector<std::string> posted_files(const JobMember& member) {
  std::vector<std::string> files;
  for (const std::string& name : list_directory(hits_directory(member))) {
    if (!is_draft(name)) files.push_back(fmt::format("{}/{}", hits_directory(member), name));
  }
  return files;
}

// A late rank may end meanwhile, and find the lease taken. Returns whether all was sealed here.
bool seal_all_posted(const JobMember& member, Hits unposted, const Seal& seal) {
  for (bool has_more = true; has_more;) {
    if (!take_names_lease(member)) return false;
    Hits hits = std::exchange(unposted, {});
    bool has_removed_all = true;
    for (const std::string& file : posted_files(member)) {
      add_hits_from_bytes(hits, read_file(file).value_or(""));
      has_removed_all &= unlink(file.c_str()) == 0;
    }
    seal(hits);
    return_names_lease(member);
    has_more = has_removed_all && !posted_files(member).empty();
  }
  return true;
}

}  // namespace

bool take_names_lease(const JobMember& member) {
  return mkdir(lease_path(member).c_str(), 0777) == 0;
}

void return_names_lease(const JobMember& member) {
  rmdir(lease_path(member).c_str());
}

bool seal_and_leave(JobMember& member, Hits hits, const Seal& seal) {
  seal_generated_code(hits, seal);
  seal_private_files(member, hits, seal);
  mkdir(hits_directory(member).c_str(), 0777);
  if (publish(fmt::format("{}/{}", hits_directory(member), random_word()), hits_as_bytes(hits))) hits.clear();
  return member.leave() && seal_all_posted(member, std::move(hits), seal) && member.is_first_to("sum-up");
}

}  // namespace wavelens::record
