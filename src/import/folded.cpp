// "root;...;leaf VALUE", as the stackcollapse scripts, py-spy and async-profiler write it.
#include <algorithm>

#include "base/text.hpp"
#include "import/readers.hpp"
#include "import/syntax/decimal.hpp"
#include "import/syntax/lines.hpp"

namespace wavelens::importers {
namespace {

struct Line {
  std::string_view path;
  int64_t value = 0;
  bool is_rounded = false;
};

bool is_remark(std::string_view line) {
  return trimmed(line).empty() || line.starts_with("# ");
}

std::optional<Line> parse(std::string_view line) {
  line = trimmed(line);
  const size_t gap = line.find_last_of(" \t");
  if (gap == std::string_view::npos) return std::nullopt;
  const std::optional<int64_t> value = scaled_integer(line.substr(gap + 1));
  return value && *value >= 0
             ? std::optional(Line{trimmed(line.substr(0, gap)), *value,
                                  real_number(line.substr(gap + 1)) != static_cast<double>(*value)})
             : std::nullopt;
}

// Much other text has lines that end in numbers, so in a folder there must be a call too.
bool recognises(const Input& input) {
  std::string head = text_of_head(input.head);
  if (head.find('\0') != std::string::npos) return false;
  std::replace(head.begin(), head.end(), '\r', '\n');
  std::vector<std::string_view> lines = split(head, '\n');
  const bool has_call = head.find(';') != std::string::npos;
  if (lines.size() == 1 && input.head.size() == Input::kHeadBytes) return has_call && input.is_named;
  if (lines.size() > 1) lines.pop_back();
  std::erase_if(lines, is_remark);
  ptrdiff_t good = 0;
  bool all_end_in_two = true;  // as in a difference of two profiles
  for (const std::string_view text : lines) {
    const std::optional<Line> line = parse(text);
    good += static_cast<int>(line && (has_call || line->path.find(' ') == std::string_view::npos));
    all_end_in_two &= line && parse(line->path);
  }
  if (good == 0 || (all_end_in_two && lines.size() > 1)) return false;
  return input.is_named && has_call ? 2 * good > std::ssize(lines)
                                    : good == std::ssize(lines) && (has_call || input.is_named);
}

// py-spy writes "function (file.py:12)".
Frame frame_of(std::string_view text, Trace& trace) {
  const size_t colon = text.rfind(".py:");
  const size_t opening = text.rfind(" (", colon);
  if (text.ends_with(')') && colon != std::string_view::npos && opening != std::string_view::npos) {
    const std::optional<int64_t> line = scaled_integer(text.substr(colon + 4, text.size() - colon - 5));
    const std::string_view file = text.substr(opening + 2, colon + 1 - opening);
    if (line && *line >= 0 && *line <= INT32_MAX) {
      return {format::FrameKind::kPython, trace.string(text.substr(0, opening)), trace.string(file),
              trace.string(file), static_cast<uint32_t>(*line)};
    }
  }
  const bool is_label = text.starts_with('[') && text.ends_with(']');
  return {is_label ? format::FrameKind::kLabel : format::FrameKind::kNative, trace.string(text)};
}

void read_file(const Input& input, Trace& trace) {
  const ProcessId process = trace.add_process({.name = std::string(input.name())});
  const TrackId track = trace.add_track(process, {.name = std::string(input.name())});
  const MetricId metric = trace.metric("samples", "count");
  LineReader lines(input);
  while (const std::optional<std::string_view> text = lines.next()) {
    if (is_remark(*text)) continue;
    const std::optional<Line> line = parse(*text);
    if (!line && lines.is_unterminated())
      throw Damage("is cut off in line " + std::to_string(lines.number()));
    if (!line) {
      trace.add_loss("a line of " + shell_quoted(input.path) + " does not end in a count, and was left out",
                     "Each line should be 'root;...;leaf COUNT'.");
      continue;
    }
    if (line->is_rounded) {
      trace.add_loss("a count in " + shell_quoted(input.path) + " has a fraction, and was rounded",
                     "Write whole numbers of a smaller unit.");
    }
    StackId stack = 0;
    for (const std::string_view name : split(line->path, ';')) {
      if (!name.empty()) stack = trace.stack(stack, trace.frame(frame_of(name, trace)));
    }
    trace.add_sample(track, metric, std::nullopt, line->value, stack);
  }
}

void read(std::span<const Input> inputs, Trace& trace) {
  for (const Input& input : inputs) trace.salvage(input, [&] { read_file(input, trace); });
}

}  // namespace

const Reader kFolded{"folded", "folded stacks", recognises, read};

}  // namespace wavelens::importers
