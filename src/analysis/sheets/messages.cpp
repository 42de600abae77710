#include <fmt/core.h>

#include "analysis/parallel/traffic.hpp"
#include "analysis/report.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

constexpr int32_t kWidestMatrix = 8;

bool has_traffic(const model::Run& run) {
  return run.has_spans(format::category::kMpi) &&
         (run.strings.find(format::value::kSent) || run.strings.find(format::value::kOneSided));
}

std::vector<SheetColumn> volume_columns() {
  return {{"bytes", "Bytes"},
          {"percent", "%", Kind::kNumber, 2},
          {"messages", "Messages"},
          {"messages_percent", "%", Kind::kNumber, 3}};
}

void add_volume(SheetRow& row, const Volume& volume, const Volume& total) {
  row.cells.insert(row.cells.end(), {{volume.bytes, "bytes"},
                                     Datum::share(volume.bytes, total.bytes),
                                     {volume.messages, "count"},
                                     Datum::share(volume.messages, total.messages)});
}

SheetList pair_list(const Traffic& traffic) {
  SheetList list{"rows", "By pair of ranks", {{"from", "From"}, {"to", "To"}}};
  std::ranges::copy(volume_columns(), std::back_inserter(list.columns));
  for (const auto& [from, to, volume] : traffic.pairs) {
    add_volume(list.rows.emplace_back(SheetRow{{Datum::id(from, 0), Datum::id(to, 0)}, volume.bytes}), volume,
               traffic.total);
  }
  return list;
}

SheetList matrix(const Traffic& traffic) {
  SheetList list{
      .title = "Bytes from each row's rank to each column's", .columns = {{"", "From"}}, .is_ranked = true};
  for (int32_t rank = 0; rank <= traffic.highest_rank; ++rank) {
    list.columns.push_back({"", fmt::format("to {}", rank)});
    list.rows.push_back({std::vector<Datum>(traffic.highest_rank + 2, Datum(0, "bytes"))});
    list.rows.back().cells[0] = Datum::id(rank, 0);
  }
  for (const auto& [from, to, volume] : traffic.pairs)
    list.rows[from].cells[to + 1] = {volume.bytes, "bytes"};
  return list;
}

SheetList size_list(const Traffic& traffic) {
  SheetList list{
      .name = "sizes", .title = "By size", .columns = {{"least", "From"}, {"most", "To"}}, .is_ranked = true};
  std::ranges::copy(volume_columns(), std::back_inserter(list.columns));
  for (size_t size = 0; size < traffic.by_size.size(); ++size) {
    if (traffic.by_size[size].messages == 0) continue;
    const auto most = static_cast<int64_t>((uint64_t{1} << size) - 1);
    add_volume(list.rows.emplace_back(SheetRow{{{most - most / 2, "bytes"}, {most, "bytes"}}}),
               traffic.by_size[size], traffic.total);
  }
  return list;
}

Sheet messages_sheet(const Selection& selection, const ReportRequest&) {
  const Traffic traffic = traffic_of(selection);
  Sheet sheet(selection.run());
  sheet.heading = "Messages between ranks";
  sheet.lists = {pair_list(traffic), size_list(traffic)};
  if (!has_traffic(selection.run())) {
    sheet.note = "The recording has no point-to-point messages or one-sided calls.";
    return sheet;
  }
  if (traffic.highest_rank < kWidestMatrix) sheet.lists.insert(sheet.lists.begin() + 1, matrix(traffic));
  sheet.fields = {{"messages", "Messages", {traffic.total.messages, "count"}},
                  {"bytes", "Bytes", {traffic.total.bytes, "bytes"}}};
  sheet.note = "One-sided calls count as messages. Collectives are in --view mpi.";
  sheet.main = {"", "bytes", {traffic.total.bytes, "bytes"}, traffic.total.messages};
  return sheet;
}

}  // namespace

const SheetView kMessagesSheet{has_traffic, messages_sheet};

}  // namespace wavelens::analysis
