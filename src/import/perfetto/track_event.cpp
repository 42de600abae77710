#include "import/perfetto/track_event.hpp"

#include <bit>

#include "import/perfetto/schema.hpp"
#include "import/perfetto/wire.hpp"

namespace wavelens::importers::pftrace {
namespace {

using namespace perfetto;

std::optional<Annotation> value_of(const Field& field, const Sequence& sequence) {
  using Type = Annotation::Type;
  switch (field.number) {
    case annotation::kBool:
      return Annotation{.type = Type::kBool, .integer = field.value != 0};
    case annotation::kUnsigned:
      if (field.integer() < 0)
        return Annotation{.type = Type::kReal, .real = static_cast<double>(field.value)};
      [[fallthrough]];
    case annotation::kSigned:
      return Annotation{.integer = field.integer()};
    case annotation::kReal:
      return Annotation{.type = Type::kReal, .real = field.real()};
    case annotation::kText:
      return Annotation{.type = Type::kText, .text = field.bytes};
    case annotation::kTextIid:
      return Annotation{.type = Type::kText,
                        .text = sequence.message(interned::kAnnotationText, field.value)};
    default:
      return std::nullopt;
  }
}

struct AnnotationReader {
  const Sequence& sequence;
  Trace& trace;
  std::vector<Annotation>& annotations;

  void read(std::string_view message, const std::string& prefix, int depth) const {
    std::string_view name;
    std::optional<Annotation> value;
    bool has_entries = false;
    for (const Field& field : Fields(message)) {
      if (field.number == annotation::kName) name = field.bytes;
      if (field.number == annotation::kNameIid)
        name = sequence.message(interned::kAnnotationName, field.value);
      has_entries = has_entries || field.number == annotation::kEntry;
      if (!value) value = value_of(field, sequence);
    }
    name = name.substr(0, TrackEvent::kLongestAnnotationName);
    if (value && annotations.size() < Trace::kMostValues) {
      value->name = prefix.empty() ? trace.string(name) : trace.string(std::string(prefix).append(name));
      annotations.push_back(*value);
    }
    if (!has_entries || depth == TrackEvent::kMostAnnotationDepth) return;
    const std::string inner_prefix = std::string(prefix).append(name) + '.';
    for (const Field& field : Fields(message)) {
      if (field.number == annotation::kEntry) read(field.bytes, inner_prefix, depth + 1);
    }
  }
};

// Values and the tracks that they are for come in separate lists.
struct ExtraCounters {
  std::vector<uint64_t> tracks;
  std::vector<uint64_t> values;

  void append_to(std::vector<TrackEvent::Reading>& readings, const std::vector<uint64_t>& default_tracks,
                 bool are_real) const {
    const std::vector<uint64_t>& uuids = tracks.empty() ? default_tracks : tracks;
    for (size_t i = 0; i < std::min(uuids.size(), values.size()); ++i) {
      readings.push_back({uuids[i], are_real ? std::bit_cast<double>(values[i])
                                             : static_cast<double>(static_cast<int64_t>(values[i]))});
    }
  }
};

struct Counters {
  double value = 0;
  ExtraCounters whole;
  ExtraCounters real;

  void read(const Field& field) {
    if (field.number == event::kValue) value = static_cast<double>(field.integer());
    if (field.number == event::kRealValue) value = field.real();
    if (field.number == event::kExtraTracks) field.append_varints(whole.tracks);
    if (field.number == event::kExtraValues) field.append_varints(whole.values);
    if (field.number == event::kExtraRealTracks) field.append_varints(real.tracks);
    if (field.number == event::kExtraRealValues) field.append_fixed(real.values);
  }
};

void read_names_and_flows(const Field& field, const Sequence& sequence, TrackEvent& into) {
  if (field.number == event::kName) into.name = field.bytes;
  if (field.number == event::kNameIid) into.name = sequence.message(interned::kEventName, field.value);
  if (field.number == event::kCategory && into.category.empty()) into.category = field.bytes;
  if (field.number == event::kCategoryIid && into.category.empty()) {
    std::vector<uint64_t> iids;
    field.append_varints(iids);
    if (!iids.empty()) into.category = sequence.message(interned::kCategory, iids[0]);
  }
  if (field.number == event::kFlows) field.append_fixed(into.flows);
  if (field.number == event::kOldFlows) field.append_varints(into.flows);
  if (field.number == event::kEndingFlows) field.append_fixed(into.ending_flows);
  if (field.number == event::kOldEndingFlows) field.append_varints(into.ending_flows);
}

}  // namespace

void TrackEvent::read(std::string_view message, Sequence& sequence, Trace& trace) {
  type = 0;
  track = sequence.defaults.track != 0 ? sequence.defaults.track : sequence.thread_track;
  category = name = {};
  stack = leaf = 0;
  flows.clear();
  ending_flows.clear();
  annotations.clear();
  readings.clear();

  Counters counters;
  for (const Field& field : Fields(message)) {
    if (field.number == event::kType) {
      type = field.value;
    } else if (field.number == event::kTrack) {
      track = field.value;
    } else if (field.number == event::kAnnotation) {
      AnnotationReader{sequence, trace, annotations}.read(field.bytes, "", 1);
    } else if (field.number == event::kCallstack) {
      stack = sequence.inline_stack(field.bytes);
    } else if (field.number == event::kCallstackIid) {
      stack = sequence.stack(field.value);
      leaf = sequence.leaf_of(field.value);
    } else {
      read_names_and_flows(field, sequence, *this);
      counters.read(field);
    }
  }
  if (type == event::kCounter) readings.push_back({track, counters.value});
  counters.whole.append_to(readings, sequence.defaults.extra_tracks, false);
  counters.real.append_to(readings, sequence.defaults.extra_real_tracks, true);
}

}  // namespace wavelens::importers::pftrace
