#pragma once

#include <memory>
#include <optional>

#include "model/run.hpp"

namespace wavelens::analysis {

// Where GPU work came from.
struct Launch {
  model::Span call;
  std::optional<model::Span> handoff;  // if the call was made for another thread
};

// It is fastest for work in the order in which it is stored.
class LaunchFinder {
 public:
  explicit LaunchFinder(const model::Run& run) : run_(run) {}

  // Empty if its call was not recorded.
  std::optional<Launch> find(const model::Span& work) {
    if (work.cause == 0) return std::nullopt;
    Launch launch{span(work.cause, calls_)};
    if (launch.call.cause != 0) launch.handoff = span(launch.call.cause, handoffs_);
    return launch;
  }

 private:
  struct LastSegment {
    std::shared_ptr<const model::Segment> segment;
    model::SpanId first = 0;
  };

  const model::Span& span(model::SpanId id, LastSegment& last) const {
    if (!last.segment || static_cast<size_t>(id - last.first) >= last.segment->spans.size()) {
      const size_t index = run_.segments.index_of_span(id);
      last = {run_.segments.load(index), run_.segments.infos()[index].first_span};
    }
    return last.segment->spans[id - last.first];
  }

  const model::Run& run_;
  LastSegment calls_;
  LastSegment handoffs_;
};

}  // namespace wavelens::analysis
