#include "server/functions.hpp"

#include <algorithm>

#include "analysis/render/short_name.hpp"
#include "analysis/render/telling_apart.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "format/elf_image.hpp"

namespace wavelens::server {

int64_t function_key(const model::Run& run, model::FunctionId function) {
  const auto hash = [&](model::StringId text) {
    return format::hash_bytes(run.strings[text].data(), run.strings[text].size());
  };
  const model::Function& row = run.paths.functions[function];
  return static_cast<int64_t>(mix_bits(hash(row.name) + mix_bits(hash(row.module))) >> 16);
}

std::vector<model::FunctionId> find_functions(const model::Run& run, const std::vector<int64_t>& keys) {
  if (keys.empty()) return {};
  std::map<int64_t, model::FunctionId> found;
  for (const int64_t key : keys) found[key] = 0;
  for (model::FunctionId id = 1; id < run.paths.functions.size(); ++id) {
    if (const auto wanted = found.find(function_key(run, id)); wanted != found.end()) wanted->second = id;
  }
  std::vector<model::FunctionId> functions;
  for (const int64_t key : keys) {
    if (functions.emplace_back(found[key]) == 0)
      throw Error("the address names a function that this recording lacks", "Remove all after its #.");
  }
  return functions;
}

model::FunctionId find_function(const model::Run& run, int64_t key) {
  return find_functions(run, {key})[0];
}

size_t FunctionList::place_of(model::FrameId frame) {
  const model::Frame& row = run_.paths.frames[frame];
  const auto [entry, is_new] = places_.try_emplace({row.function, row.kind}, frames_.size());
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

void FunctionList::write_path(Json& json, const std::vector<model::FrameId>& frames) {
  json.list("path", frames, [&](model::FrameId frame) {
    json.tuple(place_of(frame), run_.strings[run_.paths.frames[frame].file], run_.paths.frames[frame].line);
  });
}

void FunctionList::write_path(Json& json, model::StackId stack) {
  std::vector<model::FrameId> frames;
  for (; stack != 0; stack = run_.paths.nodes[stack].parent) frames.push_back(run_.paths.nodes[stack].frame);
  std::reverse(frames.begin(), frames.end());
  write_path(json, frames);
}

// Kernels' names often differ only deep in their template arguments.
std::vector<std::string> FunctionList::short_names() const {
  constexpr size_t kWidth = 72;
  std::vector<std::string> names;
  std::map<std::string, std::vector<size_t>> kernels;
  for (const model::FrameId frame : frames_) {
    std::string name = printable(run_.function_of(frame));
    if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
    names.push_back(name.size() > kWidth ? analysis::render::short_name(name, kWidth) : name);
    if (run_.paths.frames[frame].kind == model::FrameKind::kGpu)
      kernels[names.back()].push_back(names.size() - 1);
  }
  for (const auto& [name, alike] : kernels) {
    if (alike.size() == 1) continue;
    std::vector<std::string> whole;
    for (const size_t place : alike) whole.push_back(printable(run_.function_of(frames_[place])));
    const std::vector<std::string> apart =
        analysis::render::names_told_apart({whole.begin(), whole.end()}, kWidth);
    for (size_t i = 0; i < alike.size(); ++i) names[alike[i]] = apart[i];
  }
  return names;
}

void FunctionList::write(Json& json) const {
  const std::vector<std::string> shortened = short_names();
  size_t place = 0;
  json.objects("functions", frames_, [&](model::FrameId frame) {
    const std::string name = printable(run_.function_of(frame));
    json.field("key", function_key(run_, run_.paths.frames[frame].function));
    json.field("name", name);
    if (const std::string& brief = shortened[place++]; brief != name) json.field("short", brief);
    json.field("module", run_.module_of(frame));
    json.field("kind", name_of(run_.paths.frames[frame].kind));
  });
}

}  // namespace wavelens::server
