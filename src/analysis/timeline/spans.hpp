// Single spans, and the links between them.
#pragma once

#include <optional>
#include <vector>

#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

struct SpanPlace {
  model::SpanId span = 0;
  LaneId lane = 0;
  uint32_t row = 0;
  Interval times;
  model::StringId name = 0;
};

struct Arrow {
  SpanPlace cause;
  SpanPlace effect;
};

constexpr size_t kMostArrows = 200;

// Those whose effect starts in the stretch, or nothing if they are more than kMostArrows.
std::optional<std::vector<Arrow>> arrows_in(const Timeline& timeline, Interval times);

struct SpanDetails {
  SpanPlace place;
  model::Span span;
  std::vector<model::SpanValue> values;
  std::optional<SpanPlace> cause;
  std::vector<SpanPlace> effects;  // the first kMostEffects that were stored
};

constexpr size_t kMostEffects = 100;

// Reads events. Throws Error unless a lane has that span.
SpanDetails span_details(const model::Run& run, const Timeline& timeline, model::SpanId id);

}  // namespace wavelens::analysis::timeline
