// The numbers of the fields of Perfetto's trace format that wavelens reads or writes.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::perfetto {

constexpr uint32_t kTracePacket = 1;
constexpr uint32_t kIid = 1;           // of every interned message
constexpr uint32_t kInternedText = 2;  // of those that are only a text

// clang-format off
namespace packet {
enum : uint32_t {
  kFtraceEvents = 1, kClockSnapshot = 6, kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11,
  kInternedData = 12, kSequenceFlags = 13, kTraceStats = 35, kHeapProfile = 37, kStateCleared = 41,
  kSystemInfo = 45, kZlibPackets = 50, kGpuCounters = 52, kGpuRenderStage = 53, kStreamingProfile = 54,
  kClockId = 58, kDefaults = 59, kTrackDescriptor = 60, kPerfSample = 66, kZstdPackets = 133,
  kStackSample = 135,
};
enum Flag : uint32_t { kClearsState = 1, kNeedsState = 2 };
}
namespace defaults { enum : uint32_t { kTrackEvent = 11, kClockId = 58, kStackSample = 100 }; }
namespace sample_defaults { enum : uint32_t { kMetric = 2, kFollowers = 3 }; }
namespace system_info { enum : uint32_t { kServiceVersion = 4 }; }
namespace stats { enum : uint32_t { kBuffer = 1, kChunksOverwritten = 3, kChunksDiscarded = 18 }; }
namespace snapshot { enum : uint32_t { kClock = 1 }; }
namespace clock {
enum : uint32_t { kId = 1, kTimestamp = 2, kIsIncremental = 3, kUnitNs = 4 };
enum Id : uint32_t { kRealTime = 1, kBootTime = 6, kFirstOfSequence = 64, kLastOfSequence = 127 };
}
namespace track {
enum : uint32_t {
  kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8, kStaticName = 10,
  kDescription = 14,
};
}
namespace process { enum : uint32_t { kPid = 1, kCommandLine = 2, kName = 6, kLabel = 8 }; }
namespace thread {
enum : uint32_t { kPid = 1, kTid = 2, kName = 5 };
}
namespace counter { enum : uint32_t { kMultiplier = 4, kIsIncremental = 5, kUnitName = 6 }; }
namespace event {
enum : uint32_t {
  kCategoryIid = 3, kAnnotation = 4, kType = 9, kNameIid = 10, kTrack = 11, kExtraValues = 12, kCategory = 22,
  kName = 23, kValue = 30, kExtraTracks = 31, kOldFlows = 36, kOldEndingFlows = 42, kRealValue = 44,
  kExtraRealTracks = 45, kExtraRealValues = 46, kFlows = 47, kEndingFlows = 48, kCallstack = 55,
  kCallstackIid = 56,
};
enum Type : uint32_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
}
namespace annotation {
enum : uint32_t {
  kNameIid = 1, kBool = 2, kUnsigned = 3, kSigned = 4, kReal = 5, kText = 6, kName = 10, kEntry = 11,
  kTextIid = 17,
};
}
namespace interned {
enum : uint32_t {
  kCategory = 1, kEventName = 2, kAnnotationName = 3, kFunctionName = 5, kFrame = 6, kCallstack = 7,
  kMappingPath = 17, kSourcePath = 18, kMapping = 19, kAnnotationText = 29, kTask = 48, kMetric = 50,
  kAsyncContext = 51,
};
}
namespace callstack { enum : uint32_t { kFrame = 2 }; }
namespace inline_callstack { enum : uint32_t { kFrame = 1 }; }
namespace inline_frame { enum : uint32_t { kFunction = 1, kFile = 2, kLine = 3 }; }
namespace frame {
enum : uint32_t { kFunction = 2, kMapping = 3, kOffset = 4, kFile = 5, kLine = 6, kKindName = 8 };
}
namespace mapping { enum : uint32_t { kPathPart = 7 }; }
namespace stack_sample {
enum : uint32_t {
  kTask = 1, kTaskIid = 2, kCallstack = 5, kCallstackIid = 6, kMetric = 9, kMetricIid = 10, kWeight = 11,
  kFollowers = 12, kFollowerIids = 13, kFollowerWeights = 14,
};
}
namespace task { enum : uint32_t { kPid = 2, kTid = 3, kAsyncId = 4 }; }
namespace async_context { enum : uint32_t { kName = 2, kKind = 3 }; }
namespace metric {
enum : uint32_t { kName = 2, kUnit = 3, kUnitName = 4, kMultiplier = 5 };
enum Unit : uint32_t { kNanoseconds = 1, kBytes = 4, kCount = 9 };
}
namespace perf_sample { enum : uint32_t { kPid = 2, kTid = 3, kCallstackIid = 4, kRecordsLost = 17 }; }
// clang-format on

// How an export says what the format has no field for, so that it can be read back.
namespace own {
constexpr std::string_view kWriter = "wavelens";  // as the version of the tracing service
// Labels of a process. Each is followed by its value.
constexpr std::string_view kRankLabel = "rank ";
constexpr std::string_view kHostLabel = "host ";
// Descriptions of tracks. The first two are followed by the device's number.
constexpr std::string_view kQueueTrack = "A queue of device ";
constexpr std::string_view kWaveSlotTrack = "A slot for one wave";
constexpr std::string_view kDeviceTrack = "Device ";
constexpr std::string_view kHostTrack = "The whole machine";
constexpr std::string_view kCommandTrack = "All processes together";
constexpr std::string_view kOverlapTrack = "Spans that overlap others without nesting in them";
// Annotations.
constexpr std::string_view kBytes = "bytes";
constexpr std::string_view kIsCall = "is_call";  // its time counts as wall_time
// A flow has one end, so a cause has one for each effect. They differ only in this many low bits.
constexpr int kEffectBits = 24;
}  // namespace own

}  // namespace wavelens::perfetto
