// One SVG file that loads nothing. Each frame is a nested <svg>, which clips its label and scales with the
// window.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/call_tree.hpp"
#include "analysis/render/short_name.hpp"
#include "base/text.hpp"
#include "export/writers.hpp"

namespace wavelens::exporters {
namespace {

using analysis::CallTree;

constexpr int kWidth = 1200;  // where no window gives another
constexpr int kHeadHeight = 56;
constexpr int kRowHeight = 18;
constexpr double kColumnWidth = 6.7;
constexpr double kSmallestShare = 1e-4;

constexpr std::string_view kStyle = R"(<style>
text{font:11px "DejaVu Sans Mono",Menlo,Consolas,monospace;fill:#1b1b1b}
#title{font:bold 15px sans-serif}#hint,#find{font:12px sans-serif;fill:#555}#find{fill:#1a5fb4}
#find,.frame{cursor:pointer}.frame text{pointer-events:none}.frame rect{stroke:#fff;stroke-width:1}
.frame:hover rect{stroke:#000}.found rect{fill:#e58cf0}
</style>
)";

// It finds all that it needs in the frames, so no name is ever part of a script.
constexpr std::string_view kScript = R"(<script><![CDATA[
const frames = [...document.querySelectorAll(".frame")].map((node) => ({
  node, x: +node.dataset.x, width: +node.dataset.width, label: node.lastChild.textContent,
  name: node.firstChild.textContent.split("\n")[0] }));
function zoom(to) {
  for (const frame of frames) {
    const left = Math.max(frame.x - to.x, 0), right = Math.min(frame.x + frame.width - to.x, to.width);
    frame.node.style.display = right > left ? "" : "none";
    if (right <= left) continue;
    const share = (right - left) / to.width, columns = share * document.documentElement.clientWidth / 6.7;
    frame.node.setAttribute("x", 100 * left / to.width + "%");
    frame.node.setAttribute("width", 100 * share + "%");
    const fits_label = frame.name.length > columns && frame.label.length > columns / 2;
    frame.node.lastChild.textContent = columns < 4 ? "" : fits_label ? frame.label : frame.name;
  }
}
function find() {
  const text = prompt("Mark the functions whose names contain") || "";
  let sum = 0, counted = 0;
  for (const frame of frames) {
    const is_found = text !== "" && frame !== frames[0] && frame.name.includes(text);
    frame.node.classList.toggle("found", is_found);
    if (is_found && frame.x >= counted) { sum += frame.width; counted = frame.x + frame.width; }
  }
  document.getElementById("find").textContent =
    text ? `${text}: ${(100 * sum / frames[0].width).toFixed(1)}%` : "Find";
}
for (const frame of frames) frame.node.addEventListener("click", () => zoom(frame));
document.getElementById("find").addEventListener("click", find);
]]></script>
)";

std::string escaped(std::string_view raw) {
  const std::string text = printable(raw);
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    // The only two characters of printable text that XML forbids.
    if (text.compare(i, 3, "\uFFFE") == 0 || text.compare(i, 3, "\uFFFF") == 0) {
      result += "\uFFFD";
      i += 2;
      continue;
    }
    const char c = text[i];
    result += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return result;
}

std::string amount(int64_t value, std::string_view unit) {
  return unit == "ns" ? human_duration(value) : unit == "bytes" ? human_bytes(value) : std::to_string(value);
}

// The kind of code gives the hue, and the name a shade that tells neighbours apart.
std::string colour_of(model::FrameKind kind, std::string_view name) {
  unsigned shade = 0;
  for (const unsigned char c : name) shade = (shade * 31 + c) % 1009;
  if (kind == model::FrameKind::kLabel) return "#d4d4d4";
  const int hue = kind == model::FrameKind::kPython ? 195 : kind == model::FrameKind::kGpu ? 95 : 14;
  return fmt::format("hsl({},{}%,{}%)", hue + shade % 34, kind == model::FrameKind::kGpu ? 55 : 85,
                     66 + shade % 11);
}

struct Box {
  uint32_t node = 0;
  int depth = 0;
  int64_t x = 0;
};

struct Layout {
  std::vector<Box> boxes;  // depth first
  uint64_t too_narrow = 0;
  int rows = 1;
};

Layout lay_out(const model::Run& run, const CallTree& tree) {
  const double narrowest = std::max(static_cast<double>(tree.nodes[0].inclusive) * kSmallestShare, 1.0);
  Layout layout;
  std::vector<Box> waiting{Box{}};
  while (!waiting.empty()) {
    const Box box = layout.boxes.emplace_back(waiting.back());
    waiting.pop_back();
    layout.rows = std::max(layout.rows, box.depth + 1);
    std::vector<Box> children;
    for (uint32_t id = box.node + 1; id < tree.nodes[box.node].end; id = tree.nodes[id].end) {
      const int64_t value = tree.nodes[id].inclusive;
      if (static_cast<double>(value) >= narrowest) {
        children.push_back({id, box.depth + 1});
      } else if (value > 0) {
        layout.too_narrow += tree.nodes[id].end - id;
      }
    }
    const auto name = [&](const Box& child) { return run.function_of(tree.nodes[child.node].frame); };
    std::stable_sort(children.begin(), children.end(),
                     [&](const Box& a, const Box& b) { return name(a) < name(b); });
    int64_t x = box.x;
    for (Box& child : children)
      child.x = std::exchange(x, model::saturating_sum(x, tree.nodes[child.node].inclusive));
    waiting.insert(waiting.end(), children.rbegin(), children.rend());
  }
  return layout;
}

std::string frame_text(const model::Run& run, const CallTree& tree, const Box& box, std::string_view unit) {
  const CallTree::Node& node = tree.nodes[box.node];
  const auto percent = [&](int64_t value) {
    return 100 * static_cast<double>(value) / static_cast<double>(tree.nodes[0].inclusive);
  };
  const bool is_root = box.node == 0;
  const std::string_view name = is_root ? "all" : run.function_of(node.frame);
  const std::string_view module = is_root ? "" : run.module_of(node.frame);
  const auto columns =
      static_cast<size_t>(std::min(percent(node.inclusive), 100.0) / 100 * kWidth / kColumnWidth);
  return fmt::format(
      R"(<svg class="frame" x="{:.4f}%" y="{}" width="{:.4f}%" height="{}" data-x="{}" data-width="{}">)"
      "<title>{}\n{} ({:.2f}%){}{}</title>"
      R"(<rect width="100%" height="100%" fill="{}"/><text x="3" y="13">{}</text></svg>)"
      "\n",
      percent(box.x), kHeadHeight + box.depth * kRowHeight, percent(node.inclusive), kRowHeight, box.x,
      node.inclusive, escaped(name), amount(node.inclusive, unit), percent(node.inclusive),
      module.empty() ? "" : " in ", escaped(module),
      colour_of(is_root ? model::FrameKind::kLabel : run.paths.frames[node.frame].kind, name),
      columns < 4 ? "" : escaped(analysis::render::short_name(name, columns - 1)));
}

}  // namespace

void write_flame_graph(Excerpt& excerpt, const analysis::Sink& sink) {
  const model::Run& run = excerpt.run();
  const analysis::Metric metric = excerpt.single_metric();
  const CallTree tree =
      analysis::make_call_tree(run.paths, analysis::make_profile(excerpt.selection(), metric),
                               analysis::keys_by_function(run.paths), analysis::Recursion::kKeep);
  const int64_t total = std::max<int64_t>(tree.nodes[0].inclusive, 0);
  const Layout layout = total == 0 ? Layout() : lay_out(run, tree);
  const std::string_view subject =
      run.fact(run.is_imported() ? format::fact::kImportedName : format::fact::kCommand);

  sink(fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{}">
{}<rect width="100%" height="100%" fill="#fff"/>
<text id="title" x="8" y="22">{} of {} in {}</text>
<text id="hint" x="8" y="43">{}</text><text id="find" x="99%" y="43" text-anchor="end">Find</text>
)",
      kHeadHeight + (layout.rows + 1) * kRowHeight, kStyle, amount(total, metric.unit), escaped(metric.name),
      escaped(subject),
      total == 0
          ? "Nothing was measured in this part of the run."
          : "Callers are above their callees. Click a frame to zoom in, and the top one to zoom out."));
  for (const Box& box : layout.boxes) sink(frame_text(run, tree, box, metric.unit));
  sink(kScript);
  sink("</svg>\n");
  excerpt.note_count(layout.too_narrow, "frame", "not drawn, as each has under 0.01% of the total");
}

}  // namespace wavelens::exporters
