#include "record/job/role.hpp"

#include <unistd.h>

#include "format/parallel_names.hpp"
#include "record/output_name.hpp"

namespace wavelens::record {
namespace {

bool has_own_recording(const RecordOptions& options) {
  return has_field(options.output, 'r') || has_field(options.output, 'p');
}

bool is_choosing(const RecordOptions& options) {
  return records_one_rank(options) && !options.ranks.empty();
}

}  // namespace

std::string command_bytes(const std::vector<std::string>& words) {
  std::string bytes;
  for (const std::string& word : words) bytes += word + '\0';
  return bytes;
}

uint32_t leading_pid(const RecordOptions& options) {
  if (options.attach_pid != 0) return options.attach_pid;
  return options.served_pid != 0 ? options.served_pid : getpid();
}

bool records_one_rank(const RecordOptions& options) {
  return options.place && !is_launcher(command_bytes(options.command));
}

bool is_left_out(const RecordOptions& options) {
  return options.place && is_choosing(options) && !has_rank(options.ranks, options.place->rank);
}

bool leaves_notices_to_another(const RecordOptions& options) {
  return options.place && options.place->rank != (is_choosing(options) ? options.ranks.front().low : 0);
}

uint32_t expected_recorders(const RecordOptions& options) {
  if (!options.place || has_own_recording(options)) return 1;
  if (has_field(options.output, 'h')) return 0;
  const uint32_t count = options.place->rank_count;
  return is_choosing(options) ? count_ranks_below(options.ranks, count) : count;
}

std::vector<format::Fact> rank_facts(const RecordOptions& options) {
  namespace fact = format::fact;
  std::vector<format::Fact> facts;
  RankList chosen = options.ranks;
  if (options.place && records_one_rank(options)) {
    const JobPlace& place = *options.place;
    facts.push_back({std::string(fact::kRank), std::to_string(place.rank)});
    if (place.rank_count != 0)
      facts.push_back({std::string(fact::kRankCount), std::to_string(place.rank_count)});
    // The other ranks are not missing from a recording that was never meant to hold them.
    if (has_own_recording(options) || has_field(options.output, 'h')) chosen = {{place.rank, place.rank}};
  }
  if (!chosen.empty()) facts.push_back({std::string(fact::kChosenRanks), rank_list_text(chosen)});
  return facts;
}

}  // namespace wavelens::record
