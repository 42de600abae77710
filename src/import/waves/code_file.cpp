#include "import/waves/code_file.hpp"

#include "format/stalls.hpp"

namespace wavelens::importers::waves {
namespace {

// Every release has kept these places, and older ones end sooner.
enum Column : uint8_t {
  kText,
  kNumber = 2,
  kSource,
  kObject,
  kAddress,
  kHits,
  kLatency,
  kStall,
  kIdle,
  kIssued,
  kStalled,
  kReasons
};

constexpr std::string_view kReasonWords[] = {
    "none",         "no_instruction_available", "alu_dependency",       "waitcnt",    "internal_instruction",
    "barrier_wait", "arbiter_not_win",          "arbiter_win_ex_stall", "other_wait", "sleep_wait"};

int64_t count_from(JsonReader& json) {
  return std::clamp<int64_t>(json.integer().value_or(0), 0, int64_t{1} << 44);
}

}  // namespace

CodeFile::Row CodeFile::read_row(JsonReader& json) {
  Row row;
  int64_t* const counts[] = {&row.costs.hits, &row.costs.latency, &row.costs.stall,
                             &row.costs.idle, &row.issued,        &row.stalled};
  size_t next = 0;
  json.elements([&] {
    const size_t column = next++;
    if (column == kText) row.text = json.text();
    if (column == kNumber) row.number = json.integer().value_or(-1);
    if (column == kSource) row.source = json.text();
    if (column == kObject) row.place.object = json.integer().value_or(0);
    if (column == kAddress) row.place.address = std::max<int64_t>(json.integer().value_or(-1), -1);
    if (column >= kHits && column <= kStalled) *counts[column - kHits] = count_from(json);
    if (column == kReasons) json.elements([&] { row.reasons.push_back(count_from(json)); });
  });
  return row;
}

void CodeFile::read(const Input& input) {
  trace_.salvage(input, [&] {
    JsonReader json(input);
    json.members([&](std::string_view key) {
      if (key != "code") return;
      json.elements([&] {
        Row row = read_row(json);
        if (row.text.starts_with("; ")) return listing_.add_function(row.place, row.text.substr(2));
        if (!row.text.empty()) rows_.push_back(std::move(row));
      });
    });
  });
  for (Row& row : rows_) lines_[row.number] = row.line = listing_.add_line(row.place, row.text, row.source);
}

uint32_t CodeFile::line_of(int64_t number) {
  const auto found = lines_.find(number);
  return found == lines_.end() ? listing_.unknown_line() : found->second;
}

void CodeFile::make_up_for_missing_waves() {
  if (std::ranges::none_of(rows_,
                           [&](const Row& row) { return row.costs.hits > listing_[row.line].costs.hits; }))
    return;
  for (const Row& row : rows_) listing_[row.line].costs = row.costs;
  trace_.add_loss(
      "code.json counts instructions that no wave's file has, so only the table 'instructions' is whole",
      "Open the whole ui_output folder, with all its se*_sm*_sl*_wv*.json files.");
}

void CodeFile::write_samples(ProcessId process) {
  namespace metric = format::instruction_metric;
  // A host trap cannot tell whether the wave issued.
  const bool has_reasons = std::ranges::any_of(rows_, [](const Row& row) {
    return row.reasons.size() > 1 && *std::max_element(row.reasons.begin() + 1, row.reasons.end()) > 0;
  });
  const TrackId track = trace_.add_track(process, {.kind = format::TrackKind::kProcess});
  for (const Row& row : rows_) {
    const int64_t samples = row.issued + row.stalled;
    listing_.write_metric(process, row.line, metric::kSamples, samples);
    if (samples == 0) continue;
    trace_.add_sample(track, trace_.metric(format::kGpuSamples, "count"), std::nullopt, samples,
                      listing_[row.line].stack);
    if (!has_reasons) continue;
    std::map<std::string, int64_t, std::less<>> sums = {{std::string(metric::kIssued), row.issued},
                                                        {std::string(metric::kStalled), row.stalled}};
    for (size_t i = 0; i < row.reasons.size(); ++i)
      sums[format::stall_metric(i < std::size(kReasonWords) ? kReasonWords[i] : "other")] += row.reasons[i];
    for (const auto& [name, sum] : sums) {
      if (sum != 0) listing_.write_metric(process, row.line, name, sum);
    }
  }
}

void CodeFile::write(ProcessId process) {
  make_up_for_missing_waves();
  const bool is_sampled =
      std::ranges::any_of(rows_, [](const Row& row) { return row.issued + row.stalled > 0; });
  bool is_traced = false;
  for (uint32_t line = 0; line < listing_.size(); ++line) is_traced |= listing_[line].costs.hits > 0;
  if (is_sampled) write_samples(process);
  if (is_traced || !is_sampled) listing_.write_costs(process);
}

}  // namespace wavelens::importers::waves
