#include "analysis/parallel/open_calls.hpp"

#include <array>
#include <map>

#include "format/parallel_names.hpp"

namespace wavelens::analysis {

Unmatched find_unmatched(const Selection& selection) {
  namespace category = format::category;
  namespace value = format::value;
  const model::Run& run = selection.run();
  Unmatched found;
  std::map<model::TrackId, OpenCall> by_thread;
  const std::optional<model::StringId> call = run.strings.find(category::kMpi);
  selection.for_each_span_among(
      std::array{category::kMpi, category::kMessage}, [&](const model::Span& span, const SpanValues& values) {
        if (values.find(value::kUnfinished)) {
          by_thread[span.track] = {span, values.find(value::kCommunicator), values.find(value::kPeer),
                                   values.find(value::kTag)};
        } else if (span.category == call) {
          by_thread.erase(span.track);
          if (values.find(value::kPolls)) model::add_to(found.polling_ns, span.duration);
        }
      });
  for (const auto& [track, open] : by_thread) found.open_calls.push_back(open);
  return found;
}

}  // namespace wavelens::analysis
