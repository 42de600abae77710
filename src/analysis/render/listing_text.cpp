#include "analysis/render/listing_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/render/short_name.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "format/stalls.hpp"

namespace wavelens::analysis::render {
namespace {

namespace metric = format::instruction_metric;
using Costs = Listing::Costs;
constexpr int32_t kNone = Listing::kNone;

std::string address_text(int64_t address) {
  return address < 0 ? "" : fmt::format("{:x}", address);
}

std::string source_text(std::string_view line) {
  std::string text;
  for (const char c : line.substr(0, 1000))
    c == '\t' ? text.append("    ") : text.append(c == '\r' ? 0 : 1, c);
  return printable(text);
}

std::string_view reason_name(std::string_view stall_metric) {
  return stall_metric.substr(metric::kStalledPrefix.size());
}

// One text for each instruction, all of the same width.
std::vector<std::string> arrows_of(const std::vector<Listing::Instruction>& rows) {
  enum : uint8_t { kUp = 1, kDown = 2, kLeft = 4, kRight = 8 };
  constexpr const char* kGlyphs[] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                     "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
  int32_t lanes = 0;
  for (const Listing::Instruction& row : rows) lanes = std::max(lanes, row.lane + 1);
  std::vector<std::array<uint8_t, Listing::kMostLanes>> strokes(rows.size());
  std::vector<const char*> tips(rows.size(), " ");
  for (int32_t id = 0; id < std::ssize(rows); ++id) {
    const auto [target, lane] = std::pair(rows[id].target, rows[id].lane);
    if (lane == kNone) continue;
    for (int32_t at = std::min(id, target); at < std::max(id, target); ++at) {
      strokes[at][lane] |= kDown;
      strokes[at + 1][lane] |= kUp;
    }
    for (const int32_t end : {id, target}) {
      strokes[end][lane] |= kRight;
      for (int32_t inner = 0; inner < lane; ++inner) strokes[end][inner] |= kLeft | kRight;
    }
    if (tips[id][0] == ' ') tips[id] = "─";
    tips[target] = ">";
  }
  std::vector<std::string> texts(rows.size());
  for (size_t id = 0; id < rows.size() && lanes > 0; ++id) {
    for (int32_t lane = lanes; lane-- > 0;) texts[id] += kGlyphs[strokes[id][lane]];
    texts[id].append(tips[id]).append(" ");
  }
  return texts;
}

class ListingWriter {
 public:
  ListingWriter(const Listing& listing, bool shows_all, const Style& style)
      : listing_(listing), shows_all_(shows_all || weight(listing.total) == 0), style_(style) {
    for (size_t id = 1; id < listing.metrics.size(); ++id) {
      const std::string_view name = listing.metrics[id].name;
      if (name == metric::kHits || listing.metrics[id].unit == "cycles") extra_metrics_.push_back(id);
    }
  }

  std::string text() const {
    std::string text = heading() + cost_map() + loops() + source() + assembly() + stall_reasons();
    for (const std::string& note : listing_.notes) text += "\n" + wrapped("", printable(note), style_.width);
    return text;
  }

 private:
  static int64_t weight(const Costs& costs) { return model::saturating_sum(costs.own[0], costs.in_calls); }
  bool is_warm(const Costs& costs) const { return weight(costs) > weight(listing_.total) / 200; }
  std::string title(const std::string& words) const {
    return "\n" + style_.bold(cut_end(words, style_.width)) + "\n";
  }

  std::string amount(int64_t value, size_t id = 0) const {
    return value == 0 ? "" : amount_text(value, listing_.metrics[id].unit);
  }

  Grid grid(const std::vector<GridColumn>& others) const {
    std::vector<GridColumn> columns = {{printable(listing_.metrics[0].name), Content::kNumber, 2},
                                       {"Share", Content::kNumber, 1},
                                       {"In calls", Content::kNumber, 1}};
    for (const size_t id : extra_metrics_)
      columns.push_back({std::string(listing_.metrics[id].name), Content::kNumber, 2});
    columns.push_back({"Main stall", Content::kNumber, 1});
    columns.insert(columns.end(), others.begin(), others.end());
    return Grid(std::move(columns));
  }

  std::vector<Cell> cells(const Costs& costs, const std::vector<Cell>& others) const {
    std::vector<Cell> row = {amount(costs.own[0]),
                             costs.own[0] == 0 ? "" : share_text(costs.own[0], listing_.total.own[0]),
                             amount(costs.in_calls)};
    for (const size_t id : extra_metrics_) row.emplace_back(amount(costs.own[id], id));
    const int32_t stall = listing_.main_stall(costs);
    row.emplace_back(stall == kNone ? "" : printable(reason_name(listing_.metrics[stall].name)));
    row.insert(row.end(), others.begin(), others.end());
    return row;
  }

  std::string heading() const {
    const CodeFunction& function = listing_.function;
    std::string facts = "in " + printable(function.module.empty() ? "an unknown module" : function.module);
    if (function.value != 0) {
      facts += fmt::format(": {} {}, {} of all{}", printable(function.metric), amount(function.value),
                           share_text(function.value, function.whole), function.is_gpu ? " on GPUs" : "");
    }
    if (listing_.total.in_calls != 0)
      facts += fmt::format("; {} in its calls", amount(listing_.total.in_calls));
    return style_.bold(short_name(printable(function.name), style_.width)) + "\n" +
           wrapped("", facts, style_.width);
  }

  std::string cost_map() const {
    constexpr const char* kBars[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const std::vector<Listing::Instruction>& rows = listing_.instructions;
    std::vector<int64_t> parts(std::min({rows.size(), style_.width, size_t{100}}));
    for (size_t id = 0; id < rows.size(); ++id)
      model::add_to(parts[id * parts.size() / rows.size()], rows[id].costs.own[0]);
    if (parts.size() < 2 || listing_.total.own[0] <= 0) return "";
    const auto most = static_cast<double>(*std::ranges::max_element(parts));
    std::string text = title("Cost along its " + grouped(std::ssize(rows), "instruction"));
    for (const int64_t part : parts)
      text += kBars[part <= 0 ? 0 : 1 + static_cast<int>(7 * static_cast<double>(part) / most)];
    return text + "\n";
  }

  std::string loops() const {
    Grid table = grid({{"Address"}, {"Instructions", Content::kNumber, 3}, {"Loop", Content::kText}});
    size_t shown = 0;
    for (const Listing::Loop& loop : listing_.loops) {
      if (!shows_all_ && !is_warm(loop.costs)) continue;
      ++shown;
      table.add_row(
          cells(loop.costs, {address_text(static_cast<int64_t>(loop.header)), grouped(loop.instructions),
                             std::string(2 * static_cast<size_t>(loop.depth), ' ') + printable(loop.name)}));
    }
    return shown == 0 ? "" : title("Loops") + table.render(style_);
  }

  std::string source() const {
    std::string text;
    for (auto first = listing_.lines.begin(); first != listing_.lines.end();) {
      const auto end = std::find_if(first, listing_.lines.end(),
                                    [&](const auto& line) { return line.file != first->file; });
      Grid table = grid({{"Hottest at", Content::kNumber, 3}, {"Line"}, {"Source", Content::kText}});
      bool has_rows = false;
      for (auto line = first; line != end; ++line) {
        if (!shows_all_ && !is_warm(line->costs)) continue;
        has_rows = true;
        const int64_t address = weight(line->costs) == 0 ? -1 : listing_.instructions[line->hottest].address;
        const bool names_function = line->text.empty() && line->function != listing_.function.name;
        const std::string words =
            names_function ? "in " + printable(line->function) : source_text(line->text);
        table.add_row(cells(line->costs, {address_text(address), std::to_string(line->number), words}));
      }
      if (has_rows) text += title(cut_start(printable(first->file), style_.width)) + table.render(style_);
      first = end;
    }
    return text;
  }

  // What is warm, with a little on both sides, and the whole of a warm loop that is short.
  std::vector<bool> shown_instructions() const {
    constexpr size_t kMargin = 4;
    constexpr int64_t kShortLoop = 64;
    const std::vector<Listing::Instruction>& rows = listing_.instructions;
    std::vector<bool> is_shown(rows.size(), shows_all_);
    for (size_t id = 0; id < rows.size(); ++id) {
      const Listing::Loop* loop = rows[id].loop == kNone ? nullptr : &listing_.loops[rows[id].loop];
      if (loop != nullptr && loop->instructions <= kShortLoop && is_warm(loop->costs)) is_shown[id] = true;
      if (!is_warm(rows[id].costs)) continue;
      for (size_t at = id - std::min(id, kMargin); at <= std::min(id + kMargin, rows.size() - 1); ++at)
        is_shown[at] = true;
    }
    if (std::ranges::count(is_shown, true) == 0) is_shown.flip();
    return is_shown;
  }

  std::vector<Cell> instruction_cells(const Listing::Instruction& row, const std::string& arrows,
                                      int32_t& last_line) const {
    constexpr size_t kWidestText = 56;
    const int32_t line_id = row.lines.empty() ? kNone : row.lines.back();
    std::string place;
    std::string source;
    if (line_id != std::exchange(last_line, line_id) && line_id != kNone) {
      const Listing::Line& line = listing_.lines[line_id];
      place = fmt::format("{}:{}", printable(base_name(line.file)), line.number);
      source = source_text(trimmed(line.text));
    }
    const std::string text = cut_end(printable(row.text), std::max(kWidestText, style_.width / 2));
    return cells(row.costs,
                 {address_text(row.address), arrows + text, place, cut_end(source, style_.width / 4)});
  }

  std::string assembly() const {
    const std::vector<Listing::Instruction>& rows = listing_.instructions;
    const std::vector<std::string> arrows = arrows_of(rows);
    const std::vector<bool> is_shown = shown_instructions();
    Grid table = grid({{"Address"},
                       {"Instruction", Content::kText},
                       {"Line", Content::kPath, 1},
                       {"Source", Content::kText, 3}});
    int32_t last_line = kNone;
    for (size_t id = 0; id < rows.size();) {
      if (is_shown[id]) {
        table.add_row(instruction_cells(rows[id], arrows[id], last_line));
        ++id;
        continue;
      }
      Costs left_out{std::vector<int64_t>(listing_.metrics.size())};
      const size_t first = id;
      for (; id < rows.size() && !is_shown[id]; ++id) left_out.add(rows[id].costs);
      const std::string words = fmt::format("{} {}", kEllipsis, counted(id - first, "instruction"));
      table.add_row(cells(left_out, {std::string(), words, std::string(), std::string()}));
      last_line = kNone;
    }
    const bool is_cut = std::ranges::count(is_shown, false) != 0;
    return title(is_cut ? "Assembly (--all shows what is left out)" : "Assembly") + table.render(style_);
  }

  std::string stall_reasons() const {
    std::string text;
    for (size_t id = 0; id < listing_.metrics.size(); ++id) {
      const std::string_view name = listing_.metrics[id].name;
      const int64_t value = listing_.total.own[id];
      if (!name.starts_with(metric::kStalledPrefix) ||
          value <= (shows_all_ ? 0 : listing_.total.own[0] / 100))
        continue;
      const format::StallReason* reason = format::stall_reason_of(name);
      text += wrapped(fmt::format("{:>6}  {:<21}", share_text(value, listing_.total.own[0]),
                                  printable(reason_name(name))),
                      reason == nullptr ? "This is the vendor's own word for it." : reason->explanation,
                      style_.width);
    }
    return text.empty() ? "" : title("Stall reasons") + text;
  }

  const Listing& listing_;
  bool shows_all_;
  const Style& style_;
  std::vector<size_t> extra_metrics_;
};

}  // namespace

std::string listing_text(const Listing& listing, bool shows_all, const Style& style) {
  return ListingWriter(listing, shows_all, style).text();
}

}  // namespace wavelens::analysis::render
