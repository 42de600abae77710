#include "analysis/sheets/path_table.hpp"

#include <algorithm>

namespace wavelens::analysis {
namespace {

bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// A library's code is in the executable too, where it is a template or was inlined.
bool is_of_library(const model::Run& run, model::FrameId id) {
  const model::Frame& frame = run.paths.frames[id];
  const std::string_view file = run.strings[frame.file];
  if (frame.kind == model::FrameKind::kPython)
    return file.starts_with('<') || mentions(file, {"-packages/", "/lib/python3", "/lib64/python3"});
  const std::string_view module = run.module_of(id);
  return module.empty() || module.starts_with('[') || module.ends_with(".so") || mentions(module, {".so."}) ||
         mentions(file, {"/usr/include/", "/include/c++/", "/rustc/"}) ||
         run.function_of(id).starts_with("std::");
}

Landmarks extended(const model::Run& run, Landmarks marks, model::FrameId id) {
  const model::Frame& frame = run.paths.frames[id];
  if (frame.kind == model::FrameKind::kPython) {
    if (marks.python == 0) marks.own = 0;  // the executable was only the interpreter
    marks.python = id;
    if (!is_of_library(run, id)) marks.own = id;
  } else if (marks.python == 0 && !is_of_library(run, id)) {
    // Where only part of an executable has lines, the rest is a library that was linked in.
    if (frame.line != 0 || run.paths.frames[marks.own].line == 0) marks.own = id;
  }
  return marks;
}

}  // namespace

Landmarks landmarks_of(const model::Run& run, const std::vector<model::FrameId>& frames) {
  Landmarks marks;
  for (const model::FrameId frame : frames) marks = extended(run, marks, frame);
  return marks;
}

void PathTable::find_steps(model::StackId stack) {
  const model::CallPaths& paths = run_.paths;
  steps_.resize(paths.nodes.size());
  std::vector<model::StackId> unknown;
  for (model::StackId id = stack; id != 0 && steps_[id].functions == 0; id = paths.nodes[id].parent)
    unknown.push_back(id);
  for (; !unknown.empty(); unknown.pop_back()) {
    const model::PathNode& node = paths.nodes[unknown.back()];
    const Step& from = steps_[node.parent];
    const auto [id, is_new] =
        function_ids_.intern(from.functions, paths.frames[node.frame].function, function_id_count_);
    function_id_count_ += is_new;
    steps_[unknown.back()] = {id, extended(run_, from.landmarks, node.frame)};
  }
}

PathId PathTable::of(model::StackId stack) {
  find_steps(stack);
  Step& step = steps_[stack];
  if (stack == 0 || step.path != PathId::kNone) return step.path;
  const auto [line, is_new_line] =
      own_line_ids_.intern(step.functions, step.landmarks.own, own_line_id_count_);
  own_line_id_count_ += is_new_line;
  const auto [id, is_new] = path_ids_.intern(line, step.landmarks.python, stacks_.size());
  if (is_new) stacks_.push_back(stack);
  return step.path = static_cast<PathId>(id);
}

PathId PathTable::exactly(model::StackId stack) {
  find_steps(stack);
  PathId& path = steps_[stack].exact_path;
  if (stack != 0 && path == PathId::kNone) {
    path = static_cast<PathId>(stacks_.size());
    stacks_.push_back(stack);
  }
  return path;
}

std::vector<model::FrameId> PathTable::frames(PathId path) const {
  std::vector<model::FrameId> result;
  for (model::StackId id = stack_of(path); id != 0; id = run_.paths.nodes[id].parent)
    result.push_back(run_.paths.nodes[id].frame);
  std::reverse(result.begin(), result.end());
  return result;
}

}  // namespace wavelens::analysis
