#include "analysis/render/path_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/render/short_name.hpp"
#include "analysis/render/width.hpp"
#include "analysis/sheets/path_table.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis::render {
namespace {

constexpr size_t kLongestName = 40;
constexpr std::string_view kCapturedBy = ", captured by ";

bool is_system_library(std::string_view module) {
  constexpr std::string_view kPrefixes[] = {"libc.so", "libc-",       "libpthread", "libstdc++",
                                            "libc++",  "libwavelens", "libpython"};
  return std::any_of(std::begin(kPrefixes), std::end(kPrefixes),
                     [&](std::string_view prefix) { return module.starts_with(prefix); });
}

std::string line_text(const model::Run& run, model::FrameId id) {
  const model::Frame& frame = run.paths.frames[id];
  return fmt::format("{}:{}", printable(base_name(run.strings[frame.file])), frame.line);
}

// The user's innermost line and the innermost of all. Empty if the path has no Python.
std::string python_lines_text(const model::Run& run, const Frames& frames) {
  const Landmarks landmarks = landmarks_of(run, frames);
  std::string text;
  for (const model::FrameId id : {landmarks.own, landmarks.python == landmarks.own ? 0 : landmarks.python}) {
    if (run.paths.frames[id].kind == model::FrameKind::kPython)
      text.append(text.empty() ? "" : kArrow).append(line_text(run, id));
  }
  return text;
}

// Leaves the part that captured a graph's node, and returns the part that replayed it, if there is one.
Frames take_replay(const model::Run& run, Frames& frames) {
  const auto label = std::find_if(frames.begin(), frames.end(), [&](model::FrameId frame) {
    return run.function_of(frame) == format::label::kCapturedBy;
  });
  if (label == frames.end() || label + 1 == frames.end()) return {};
  Frames replay(frames.begin(), label);
  frames.erase(frames.begin(), label + 1);
  return replay;
}

void drop_unnamed_end(const model::Run& run, Frames& frames) {
  const model::FrameId own = landmarks_of(run, frames).own;
  while (frames.size() > 1 && frames.back() != own &&
         run.function_of(frames.back()).find("+0x") != std::string_view::npos)
    frames.pop_back();
}

// From main or the thread's own function, up to a host stub that bears the kernel's name.
Frames users_part(const model::Run& run, const Frames& frames, std::string_view kernel) {
  Frames part;
  for (const model::FrameId frame : frames) {
    const std::string_view name = run.function_of(frame);
    if (name == kernel && !part.empty()) break;
    if (name == "main" && run.paths.frames[frame].kind != model::FrameKind::kPython) part.clear();
    const bool starts_thread = is_system_library(run.module_of(frame)) || name.starts_with("std::") ||
                               name.starts_with("void std::");
    if (!part.empty() || !starts_thread) part.push_back(frame);
  }
  if (part.empty()) part = frames;
  drop_unnamed_end(run, part);
  return part;
}

std::string innermost_names(const model::Run& run, const Frames& frames, model::FrameId with_line,
                            size_t width) {
  constexpr size_t kLongestOfMany = 36;
  std::vector<std::string> parts;  // the innermost first
  size_t used = 0;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    parts.push_back(short_name(printable(run.function_of(*frame)), kLongestOfMany));
    if (*frame == with_line && run.paths.frames[*frame].line != 0)
      parts.back() += " (" + line_text(run, *frame) + ")";
    used += width_of(parts.back()) + width_of(kArrow);
    if (used <= width || parts.size() == 1) continue;
    parts.back() = kEllipsis;
    break;
  }
  std::string text;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part)
    text.append(text.empty() ? "" : kArrow).append(*part);
  return text;
}

std::string replay_text(const model::Run& run, const Frames& replay, size_t width) {
  if (replay.empty()) return "";
  std::string text = python_lines_text(run, replay);
  if (text.empty())
    text = innermost_names(run, users_part(run, replay, ""), landmarks_of(run, replay).own, width);
  return text.append(kCapturedBy);
}

}  // namespace

Cell call_path_cell(const model::Run& run, Frames frames) {
  const Landmarks landmarks = landmarks_of(run, frames);
  const auto is_system = [&](model::FrameId frame) { return is_system_library(run.module_of(frame)); };
  const auto is_label = [&](model::FrameId frame) {
    return run.paths.frames[frame].kind == model::FrameKind::kLabel;
  };
  const auto labels = std::find_if_not(frames.rbegin(), frames.rend(), is_label).base();
  const auto system = std::find_if_not(std::make_reverse_iterator(labels), frames.rend(), is_system).base();
  if (system != labels && system != frames.begin()) frames.erase(system + 1, labels);

  auto first = std::find_if(frames.begin(), frames.end(), [&](model::FrameId frame) {
    return run.function_of(frame) == "main" || run.paths.frames[frame].kind == model::FrameKind::kPython;
  });
  if (first == frames.end()) first = std::find_if_not(frames.begin(), frames.end(), is_system);
  if (first == frames.end() || is_label(*first)) first = frames.begin();
  std::vector<Frames::iterator> marked;
  for (const model::FrameId frame : {landmarks.own, landmarks.python}) {
    const auto found = std::find(frames.rbegin(), frames.rend(), frame);
    if (found == frames.rend()) continue;
    marked.push_back(found.base() - 1);
    first = std::min(first, marked.back());
  }

  Cell cell("");
  for (const auto at : marked) cell.kept.push_back(at - first);
  for (auto at = first; at != frames.end(); ++at) {
    cell.text.append(at == first ? "" : kArrow)
        .append(short_name(printable(run.function_of(*at)), kLongestName));
    if (run.paths.frames[*at].line != 0 && std::count(marked.begin(), marked.end(), at) != 0)
      cell.text += " (" + line_text(run, *at) + ")";
  }
  return cell;
}

Cell brief_path_cell(const model::Run& run, Frames frames) {
  const auto is_of_probe = [&](model::FrameId frame) {
    return run.module_of(frame).starts_with("libwavelens");
  };
  if (!std::all_of(frames.begin(), frames.end(), is_of_probe)) std::erase_if(frames, is_of_probe);
  drop_unnamed_end(run, frames);
  if (landmarks_of(run, frames).python == 0) return call_path_cell(run, std::move(frames));
  const Frames replay = take_replay(run, frames);
  const std::string lines = python_lines_text(run, frames);
  Cell cell(short_name(printable(run.function_of(frames.back())), kLongestName));
  cell.before = replay_text(run, replay, kLongestName) + lines + (lines.empty() ? "" : ": ");
  return cell;
}

std::string launch_path_text(const model::Run& run, Frames frames, std::string_view kernel, size_t width) {
  const Frames replay = take_replay(run, frames);
  const std::string lines = python_lines_text(run, frames);
  const Frames part = users_part(run, frames, kernel);
  const model::FrameId with_line = replay.empty() || !lines.empty() ? 0 : landmarks_of(run, part).own;
  return replay_text(run, replay, width / 2) + lines + (lines.empty() ? "" : ": ") +
         innermost_names(run, part, with_line, lines.empty() ? width + width / 2 : width);
}

}  // namespace wavelens::analysis::render
