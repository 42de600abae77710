// The time that ranks wait for each other. The model has matched the ends, and worked out each wait.
#pragma once

#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct Wait {
  const model::Span& span;  // of the one that waited
  const model::Match& match;
  // Those of the thread that made the call, also where a device did the waiting.
  model::TrackId track;
  model::StackId stack;

  model::StackId cause_stack() const {
    return match.other_stack == 0 ? model::kMissingStack : match.other_stack;
  }
};

// Those that began in the selected time, whoever waited and whoever was late.
void for_each_wait(const Selection& selection, const std::function<void(const Wait&)>& visit);

bool has_waiter(const Selection& selection, const Wait& wait);
bool has_cause(const Selection& selection, const Wait& wait);

// Each selected wait as a sample, on the waiter or on its cause.
void charge_waits(const Selection& selection, bool to_cause,
                  const std::function<void(const model::Sample&)>& visit);

bool enters_collective(const SpanValues& values);
// Of the link to a span that has a cause: "launch", "message", "collective" or "cause".
std::string_view link_kind(const model::Run& run, const model::Span& effect, const model::Match* match);

}  // namespace wavelens::analysis
