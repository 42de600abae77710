#pragma once

#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "model/run.hpp"

namespace wavelens::exporters {

// Gives Perfetto's ids to a run's names and call paths, and defines each in the first packet that uses it.
class Interning {
 public:
  explicit Interning(const model::Run& run) : run_(run) {}

  // `kind` is a field of InternedData.
  uint64_t text(uint32_t kind, model::StringId id) { return text(kind, id + kFirstOfRun, run_.strings[id]); }
  // For a text that is not the run's. `iid` must be below kFirstOfRun.
  uint64_t text(uint32_t kind, uint64_t iid, std::string_view text);
  uint64_t stack(model::StackId id);
  uint64_t metric(model::MetricId id);
  uint64_t async_context(uint64_t iid, model::TrackId track);

  // Adds what was defined since the last call.
  void move_to(protozero::pbf_writer& packet);

 private:
  static constexpr uint64_t kFirstOfRun = 3;

  bool is_new(uint32_t kind, uint64_t iid);
  uint64_t frame(model::FrameId id);
  uint64_t mapping(model::StringId module);
  void define(uint32_t kind, uint64_t iid, const auto& add_fields);

  const model::Run& run_;
  std::vector<std::vector<bool>> is_defined_;  // by kind
  std::string definitions_;
};

}  // namespace wavelens::exporters
