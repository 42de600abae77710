#include "export/folded.hpp"

#include <algorithm>

#include "analysis/call_tree.hpp"
#include "base/text.hpp"

namespace wavelens::exporters {
namespace {

// The format has no escapes, so its separator becomes the nearest thing that is not one.
std::string harmless(std::string_view name) {
  std::string text = printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

// Frames that are written alike get one key, so that no path appears twice.
analysis::FrameKeys keys_by_text(const model::Run& run, StringPool& texts) {
  std::vector<model::StringId> text_of_function;
  text_of_function.reserve(run.paths.functions.size());
  for (const model::Function& function : run.paths.functions) {
    text_of_function.push_back(texts.intern(harmless(run.strings[function.name])));
  }
  analysis::FrameKeys keys = analysis::keys_by_function(run.paths);
  for (uint32_t& key : keys.of_frame) key = text_of_function[key];
  return keys;
}

}  // namespace

void write_folded(const model::Run& run, const analysis::Profile& profile, const analysis::Sink& sink) {
  StringPool texts;
  const analysis::CallTree tree =
      analysis::make_call_tree(run.paths, profile, keys_by_text(run, texts), analysis::Recursion::kKeep);

  std::string path;
  std::vector<size_t> path_sizes(tree.nodes.size());
  for (size_t id = 1; id < tree.nodes.size(); ++id) {
    const analysis::CallTree::Node& node = tree.nodes[id];
    path.resize(path_sizes[node.parent]);
    if (node.parent != 0) path += ';';
    path += texts[node.key];
    path_sizes[id] = path.size();
    if (node.exclusive == 0) continue;
    sink(path);
    sink(" " + std::to_string(node.exclusive) + "\n");
  }
}

}  // namespace wavelens::exporters
