#include "analysis/render/wording.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis::render {

std::string grouped(int64_t number) {
  const std::string digits = std::to_string(number);
  std::string text;
  for (size_t i = 0; i < digits.size(); ++i) {
    if (i != 0 && digits[i - 1] != '-' && (digits.size() - i) % 3 == 0) text += ',';
    text += digits[i];
  }
  return text;
}

std::string grouped(int64_t count, std::string_view noun, std::string_view plural) {
  const std::string text = counted(count, noun, plural);
  return grouped(count) + text.substr(text.find(' '));
}

std::string amount_text(int64_t value, std::string_view unit) {
  if (value == 0) return "-";
  if (unit == "ns") return human_duration(value);
  return unit == "bytes" && value >= 0 ? human_bytes(value) : grouped(value);
}

std::string share_text(int64_t part, int64_t whole) {
  if (part == 0) return "-";
  const double share = whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  return share > 0 && share < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", share);
}

std::string metric_text(const Metric& metric) {
  if (metric.name == format::kCpuTime) return "CPU time";
  if (metric.name == format::metric::kWallTime) return "wall time";
  if (metric.is_peer_time())
    return metric.name == kPeerWaitTime ? "waiting for other ranks" : "waiting caused in other ranks";
  if (metric.is_gpu_idle_time()) return "GPU idle time";
  return metric.name == kGpuTime ? "GPU time" : printable(metric.name);
}

std::string loss_text(const format::Loss& loss) {
  std::string extent = loss.count > 1 ? grouped(static_cast<int64_t>(loss.count), "time") : "";
  if (loss.cpu_ns > 0)
    extent += fmt::format("{}{} of CPU time", extent.empty() ? "" : ", ", human_duration(loss.cpu_ns));
  return printable(loss.reason) + (extent.empty() ? "" : " (" + extent + ")");
}

std::string as_operand(const std::string& path) {
  return printable(shell_quoted(path.starts_with('-') ? "./" + path : path));
}

std::string filter_text(const Filter& filter) {
  std::string text;
  const auto add = [&](std::string_view lead, const std::vector<std::string>& entries) {
    for (const std::string& entry : entries) {
      const bool is_first = &entry == entries.data();
      if (is_first && !text.empty()) text += ", ";
      text += fmt::format("{} {}", is_first ? lead : " or", printable(entry));
    }
  };
  std::vector<std::string> ranks;
  ranks.reserve(filter.ranks.size());
  for (const auto& [low, high] : filter.ranks)
    ranks.push_back(low == high ? std::to_string(low) : fmt::format("{} to {}", low, high));
  add("rank", ranks);
  add("process", filter.processes);
  add("thread", filter.threads);
  if (!filter.tracks.empty()) add("the selected", {"tracks"});
  add("paths through", filter.names);
  if (filter.time.low != INT64_MIN) add("from", {human_duration(filter.time.low)});
  if (filter.time.high != INT64_MAX) add("before", {human_duration(filter.time.high + 1)});
  return text;
}

}  // namespace wavelens::analysis::render
