#include "model/merge/ends.hpp"

#include <array>

#include "format/gpu_names.hpp"

namespace wavelens::model::merge {
namespace {

namespace value = format::value;

// The first six are in the order of End::Role.
constexpr std::string_view kNames[] = {value::kSent,
                                       value::kReceived,
                                       value::kDelivered,
                                       value::kStarted,
                                       value::kCollective,
                                       value::kCompleted,
                                       value::kCommunicator,
                                       value::kPeer,
                                       value::kTag,
                                       value::kFlow,
                                       value::kRoot,
                                       value::kUnfinished,
                                       value::kCommunicatorSize,
                                       value::kPostedBefore};
enum : uint8_t {
  kRoleCount = 6,
  kCommunicator = 6,
  kPeer,
  kTag,
  kFlow,
  kRoot,
  kUnfinished,
  kSize,
  kPostedBefore,
  kOther
};

struct Values {
  std::array<int64_t, kOther + 1> numbers{};
  uint32_t present = 0;

  bool has(size_t which) const { return (present >> which & 1) != 0; }
};

uint64_t key_of(std::initializer_list<int64_t> numbers) {
  uint64_t key = 0;
  for (const int64_t number : numbers) key = mix_bits(key + 0x9E3779B97F4A7C15) ^ mix_bits(number);
  return mix_bits(key);
}

// Without what its span says.
std::optional<End> end_from(const Values& values, const format::Process& process) {
  const auto role = static_cast<size_t>(std::countr_zero(values.present));
  if (role >= kRoleCount || !values.has(kCommunicator)) return std::nullopt;
  const auto& numbers = values.numbers;
  const auto job = static_cast<int64_t>(process.job);
  End end{.role = static_cast<End::Role>(role)};
  end.detail = std::max<int64_t>(numbers[!end.is_of_message() ? kSize : kPostedBefore], 0);
  end.is_unfinished = numbers[kUnfinished] != 0;
  if (!end.is_of_message()) {
    end.key = key_of({job, numbers[kCommunicator], numbers[role]});
    if (values.has(kFlow) &&
        static_cast<uint64_t>(numbers[kFlow]) < static_cast<uint64_t>(format::Flow::kLoose))
      end.flow = static_cast<format::Flow>(numbers[kFlow]);
    end.is_root = values.has(kRoot) && numbers[kRoot] == process.rank;
    return end;
  }
  if (!values.has(kPeer) || process.rank < 0) return std::nullopt;
  const bool sends = end.role != End::Role::kReceive;
  end.key = key_of({job, numbers[kCommunicator], numbers[role], numbers[kTag],
                    sends ? process.rank : numbers[kPeer], sends ? numbers[kPeer] : process.rank});
  return end;
}

}  // namespace

void for_each_end(RunBuilder& builder, const Segment& segment, const std::function<void(End)>& visit) {
  const Run& run = builder.digest().run;
  SegmentInfo& info = builder.digest().segments.back();
  if (!run.strings.find(value::kCommunicator)) return;
  std::vector<uint8_t> meanings(run.strings.size(), kOther);
  for (size_t i = 0; i < std::size(kNames); ++i) {
    if (const std::optional<StringId> id = run.strings.find(kNames[i]))
      meanings[*id] = static_cast<uint8_t>(i);
  }
  const std::optional<StringId> kernel = run.strings.find(format::category::kKernel);
  const std::optional<StringId> enqueuing = run.strings.find(format::category::kCollective);

  for (auto next = segment.span_values.begin(); next != segment.span_values.end();) {
    const SpanId id = next->span;
    Values values;
    for (; next != segment.span_values.end() && next->span == id; ++next) {
      values.numbers[meanings[next->name]] = next->value;
      values.present |= 1U << meanings[next->name];
    }
    const Span& span = segment.spans[id - info.first_span];
    std::optional<End> end = end_from(values, run.process_of(span.track));
    if (!end) continue;
    end->start = span.ts;
    end->duration = std::max<int64_t>(span.duration, 0);
    end->span = static_cast<uint32_t>(id - 1);
    end->site = builder.site(span.track, span.stack);
    end->is_on_device = span.category == kernel;
    end->only_enqueues = span.category == enqueuing;
    ++info.end_count;
    visit(*end);
  }
}

}  // namespace wavelens::model::merge
