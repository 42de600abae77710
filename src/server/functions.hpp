// How answers name functions.
#pragma once

#include <map>
#include <vector>

#include "model/run.hpp"
#include "server/json.hpp"

namespace wavelens::server {

// Stands for a function in the page's address. It comes from the name and module, so it outlasts the growth
// of a recording. JavaScript's numbers hold it.
int64_t function_key(const model::Run& run, model::FunctionId function);

// Throws Error if the run has none with that key.
model::FunctionId find_function(const model::Run& run, int64_t key);
std::vector<model::FunctionId> find_functions(const model::Run& run, const std::vector<int64_t>& keys);

// The functions that one answer speaks of. It refers to them by their places in this list.
class FunctionList {
 public:
  explicit FunctionList(const model::Run& run) : run_(run) {}

  size_t place_of(model::FrameId frame);
  // The field "path": the stack's frames from the root, as `PathFrame`s.
  void write_path(Json& json, const std::vector<model::FrameId>& frames);
  void write_path(Json& json, model::StackId stack);
  // The field "functions", which must come last.
  void write(Json& json) const;

 private:
  std::vector<std::string> short_names() const;

  const model::Run& run_;
  std::map<std::pair<model::FunctionId, model::FrameKind>, size_t> places_;
  std::vector<model::FrameId> frames_;
};

}  // namespace wavelens::server
