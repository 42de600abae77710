// A comparison for people: on a terminal, and in a pull request.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/diff/output.hpp"
#include "analysis/render/short_name.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::diff {
namespace {

using render::Content;
using render::GridColumn;

struct Block {
  std::string title;
  std::vector<GridColumn> columns;
  std::vector<std::vector<std::string>> rows;
  std::string footnote;
};

std::string amount_text(double value, const std::string& unit) {
  constexpr double kLargestWhole = 1e18;
  const bool is_whole = unit == "ns" || unit == "bytes" || std::abs(value) >= 1000;
  if (value == 0) return "0";
  return is_whole && std::abs(value) >= 1 && std::abs(value) < kLargestWhole
             ? render::amount_text(std::llround(value), unit)
             : fmt::format("{:.4g}", value);
}

std::string percent_text(const Change& change) {
  if (change.before == 0) return change.after == 0 ? "" : "new";
  if (change.after == 0) return "gone";
  return change.percent() ? fmt::format("{:+.1f}%", *change.percent()) : "";
}

std::vector<GridColumn> number_columns() {
  return {{"Before", Content::kNumber, 2}, {"After", Content::kNumber, 1}, {"Change"}, {"%"},
          {"Loss", Content::kNumber, 1},   {"Noise", Content::kNumber, 3}};
}

std::vector<std::string> number_cells(const Result& result, const List& list, const Row& row) {
  const Change& change = row.change;
  const std::optional<double> loss = result.loss(list, row);
  const char* sign = change.difference() > 0 ? "+" : change.difference() < 0 ? "-" : "";
  const std::string difference = sign + amount_text(std::abs(change.difference()), list.unit);
  return {amount_text(change.before, list.unit),
          amount_text(change.after, list.unit),
          change.verdict() == Verdict::kNoise ? "(" + difference + ")" : difference,
          percent_text(change),
          loss ? fmt::format("{:.1f}%", *loss) : "",
          change.margin ? "±" + amount_text(*change.margin, list.unit) : ""};
}

Block totals_block(const Result& result) {
  Block block{"", number_columns()};
  block.columns.push_back({"", Content::kText});
  for (const List& total : result.totals)
    block.rows.emplace_back(number_cells(result, total, total.rows[0])).push_back(printable(total.title));
  return block;
}

std::string footnote_of(const List& list) {
  std::string text;
  if (list.further_changes != 0)
    text = fmt::format("{} more with --limit or --all. ", render::grouped(list.further_changes));
  if (list.unchanged != 0)
    text += fmt::format("No change beyond noise in {}.", render::grouped(list.unchanged, list.noun));
  return std::string(trimmed(text));
}

Block block_of(const Result& result, const List& list) {
  Block block{printable(list.title), number_columns(), {}, footnote_of(list)};
  const bool has_kernel = list.name == "counters";
  std::string noun = list.noun;
  noun[0] = static_cast<char>(std::toupper(noun[0]));
  block.columns.push_back({noun, list.name == "paths" ? Content::kCallPath : Content::kFunction});
  block.columns.push_back({has_kernel ? "Kernel" : "Module", has_kernel ? Content::kFunction : Content::kPath,
                           has_kernel ? 0 : 4});
  block.columns.push_back({"Was", Content::kFunction, 1});
  for (const Row& row : list.rows) {
    std::vector<std::string>& cells = block.rows.emplace_back(number_cells(result, list, row));
    cells.insert(cells.end(),
                 {printable(row.name.text), printable(row.name.module), printable(row.name.earlier)});
  }
  return block;
}

std::vector<Block> blocks_of(const Result& result) {
  std::vector<Block> blocks;
  if (!result.totals.empty()) blocks.push_back(totals_block(result));
  for (const List& list : result.lists) {
    Block block = block_of(result, list);
    if (block.rows.empty() && block.footnote.empty() && result.lists.size() == 1)
      block.footnote = "The two sides do not both have any.";
    if (!block.rows.empty() || !block.footnote.empty()) blocks.push_back(std::move(block));
  }
  return blocks;
}

std::string runs_text(const std::vector<std::string>& titles) {
  const std::string first = printable(titles[0]);
  return titles.size() == 1 ? first
                            : fmt::format("the mean of {} runs, from {} to {}", titles.size(), first,
                                          printable(titles.back()));
}

std::vector<std::pair<std::string, std::string>> facts_of(const Result& result) {
  std::vector<std::pair<std::string, std::string>> facts{{"Before", runs_text(result.runs[kBefore])},
                                                         {"After", runs_text(result.runs[kAfter])}};
  if (const std::optional<Scaling>& scaling = result.scaling) {
    std::string text = fmt::format("{}, from {:g} to {:g} {}s", scaling->is_weak ? "weak" : "strong",
                                   scaling->sizes[kBefore], scaling->sizes[kAfter], scaling->workers);
    if (const std::optional<double> percent = result.efficiency())
      text += fmt::format(": {:.1f}% efficient", *percent);
    facts.emplace_back("Scaling", text);
  }
  if (result.gate) facts.emplace_back("Gate", gate_text(*result.gate));
  for (const std::string& doubt : result.doubts) facts.emplace_back("Warning", doubt);
  return facts;
}

std::string reading_note(const Result& result) {
  std::string note = "A change in brackets is within noise.";
  if (result.runs[kBefore].size() + result.runs[kAfter].size() == 2)
    note +=
        " One run a side shows only the noise of sampling. For that of the machine too, give several: A1 A2 "
        "A3 vs B1 B2 B3.";
  if (result.scaling) note += " Loss is the share of the larger run that perfect scaling would not have had.";
  return note;
}

// No name can end a cell, start markup or notify anyone.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    const bool is_markup = std::string_view("\\`*_[]<>|&#~!$@").find(letter) != std::string_view::npos;
    if (is_markup) out += '\\';
    out += letter;
    if (letter == '@' || letter == '#') out += "&#8203;";  // a space of no width
  }
  return out;
}

std::string markdown_table(const Block& block) {
  constexpr size_t kWidestName = 120;
  std::vector<std::string> lines(block.rows.size() + 2, "|");
  for (size_t at = 0; at < block.columns.size(); ++at) {
    const GridColumn& column = block.columns[at];
    if (std::ranges::all_of(block.rows, [&](const auto& row) { return row[at].empty(); })) continue;
    lines[0] += " " + column.title + " |";
    lines[1] += column.content == Content::kNumber ? "--:|" : "---|";
    for (size_t row = 0; row < block.rows.size(); ++row) {
      const std::string& cell = block.rows[row][at];
      const std::string fitted = column.content == Content::kCallPath
                                     ? render::short_call_path(cell, kWidestName)
                                     : render::short_name(cell, kWidestName);
      lines[row + 2] += " " + escaped(fitted) + " |";
    }
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string method_text(const Gate& gate, const GateOutcome& outcome) {
  if (outcome.pairs > 0) return fmt::format(" in the median of {} pairs", outcome.pairs);
  const bool is_repeated = gate.readings[kBefore].size() + gate.readings[kAfter].size() > 2;
  return is_repeated ? " in the lower half of each side's runs" : "";
}

std::string_view doubt_text(const Gate& gate, const GateOutcome& outcome) {
  if (!outcome.is_close) return "";
  if (outcome.pairs > 0) return " The pairs disagree, so chance may have decided that. Give more of them.";
  const auto lacks_start = [](const std::vector<int64_t>& starts) {
    return std::ranges::count(starts, 0) > 0;
  };
  return std::ranges::any_of(gate.starts, lacks_start)
             ? " Chance may have decided that, so give more runs. Files that do not say when they began are "
               "not paired."
             : " Chance may have decided that. Give seven or more runs of each side, by turns, to have them "
               "paired.";
}

}  // namespace

std::string gate_text(const JudgedGate& judged) {
  const auto& [gate, outcome] = judged;
  return fmt::format("{}: {} went from {} to {}{}{}, against a limit of +{:g}%.{}",
                     outcome.is_tripped ? "failed" : "passed", printable(gate.subject.text()),
                     amount_text(outcome.typical[kBefore], gate.unit),
                     amount_text(outcome.typical[kAfter], gate.unit),
                     std::isfinite(outcome.percent) ? fmt::format(" ({:+.1f}%)", outcome.percent) : "",
                     method_text(gate, outcome), gate.limit_percent, doubt_text(gate, outcome));
}

std::string plain_text(const Result& result, const render::Style& style) {
  std::string text;
  for (const auto& [label, fact] : facts_of(result))
    text += render::wrapped(fmt::format("{:<9}", label), fact, style.width);
  for (const Block& block : blocks_of(result)) {
    render::Grid grid(block.columns);
    for (const std::vector<std::string>& row : block.rows) grid.add_row({row.begin(), row.end()});
    text += "\n" + (block.title.empty() ? "" : render::wrapped("", block.title, style.width));
    if (!block.rows.empty()) text += grid.render(style);
    if (!block.footnote.empty()) text += render::wrapped("", block.footnote, style.width);
  }
  return text + "\n" + render::wrapped("", reading_note(result), style.width);
}

std::string markdown(const Result& result) {
  std::string text;
  for (const auto& [label, fact] : facts_of(result))
    text += fmt::format("- **{}:** {}\n", label, escaped(fact));
  for (const Block& block : blocks_of(result)) {
    if (!block.title.empty()) text += "\n### " + escaped(block.title) + "\n";
    if (!block.rows.empty()) text += "\n" + markdown_table(block);
    if (!block.footnote.empty()) text += "\n" + block.footnote + "\n";
  }
  return text + "\n" + reading_note(result) + "\n";
}

}  // namespace wavelens::analysis::diff
