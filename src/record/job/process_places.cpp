#include "record/job/process_places.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <csignal>

#include "base/file.hpp"
#include "base/text.hpp"
#include "format/elf_image.hpp"
#include "record/job/role.hpp"

namespace wavelens::record {
namespace {

bool is_same_rank(const std::optional<JobPlace>& a, const std::optional<JobPlace>& b) {
  return a && b && a->rank == b->rank && a->rank_count == b->rank_count;
}

bool is_same_place(const std::optional<JobPlace>& a, const std::optional<JobPlace>& b) {
  return a && b && is_same_rank(a, b) && a->launch == b->launch;
}

Variables variables_in(std::string_view entries) {
  return [all = split(entries, '\0')](std::string_view name) {
    for (const std::string_view entry : all) {
      if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
        return std::string(entry.substr(name.size() + 1));
    }
    return std::string();
  };
}

}  // namespace

ProcessPlaces::ProcessPlaces(const RecordOptions& options)
    : chosen_(options.ranks), own_{options.place, records_one_rank(options) ? options.place : std::nullopt} {}

const ProcessPlaces::Known& ProcessPlaces::origin_of(uint32_t pid, uint32_t parent_pid) const {
  for (const uint32_t candidate : {pid, parent_pid}) {
    if (const auto found = known_.find(candidate); found != known_.end()) return found->second;
  }
  return own_;
}

bool ProcessPlaces::add(uint32_t pid, uint32_t parent_pid, std::string_view variables,
                        std::string_view command) {
  Known known = origin_of(pid, parent_pid);
  known.has_ended = false;
  if (std::string address = hydra_address_in(command); !address.empty())
    known.hydra_address = std::move(address);
  const std::optional<JobPlace> told = job_place_under(variables_in(variables), [&] {
    if (known.hydra_address.empty()) known.hydra_address = hydra_address_above(parent_pid);
    return known.hydra_address;
  });
  // A wrapper that restates its rank in another launcher's variables starts no new job.
  if (told && !is_same_place(told, known.told) && !is_same_rank(told, known.place)) known.place = told;
  if (told) known.told = told;
  if (is_launcher(command)) known.place.reset();
  const bool is_chosen = !known.place || chosen_.empty() || has_rank(chosen_, known.place->rank);
  known_[pid] = std::move(known);
  return is_chosen;
}

bool ProcessPlaces::add(uint32_t pid, uint32_t parent_pid) {
  const auto read = [&](const char* name) {
    return read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
  };
  return add(pid, parent_pid, read("environ"), read("cmdline"));
}

void ProcessPlaces::label(format::Process& process) const {
  const auto found = known_.find(process.pid);
  if (found == known_.end()) return;
  const std::optional<JobPlace>& place = found->second.place;
  if (!place) return;
  process.rank = place->rank;
  process.rank_count = place->rank_count;
  // Never 0, and exact in SQL and JSON.
  process.job = format::hash_bytes(place->launch.data(), place->launch.size(), place->rank_count) >> 11 | 1;
}

void ProcessPlaces::forget_ended() {
  std::erase_if(known_, [](const auto& entry) { return entry.second.has_ended; });
  for (auto& [pid, known] : known_) known.has_ended = kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH;
}

}  // namespace wavelens::record
