// What a recording can say. Probes and importers produce it, and the model consumes it.
//
// The numbers of enumerators are stored in files: add new ones, never renumber. A reader may meet a number
// that it does not know.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens::format {

// Indexes into the tables of the same Batch.
using StringId = uint32_t;  // 0 is the empty string
using StackId = uint32_t;   // the leaf's node; 0 is no stack

// Host, PID namespace, pid, start time and exec count together tell a process from every other.
struct Process {
  std::string host;
  uint64_t pid_namespace = 0;  // the namespace's inode
  uint32_t pid = 0;            // as the recorder saw it, so unique among the processes alive at one time
  uint64_t start_time = 0;     // since boot, in the kernel's units
  uint32_t exec_count = 0;
  uint32_t parent_pid = 0;
  std::string name;
  std::string command;  // shell-quoted words
  int32_t rank = -1;
  uint32_t rank_count = 0;  // of its job; 0 if unknown
  uint64_t job = 0;         // tells the launches in one recording apart, whose ranks each count from 0
};

// One reading of the stream's clock beside the time of day. Times between and beyond points are linear.
struct ClockSync {
  std::string clock;  // "tsc" or "monotonic"
  uint64_t ticks = 0;
  int64_t unix_ns = 0;
};

enum class TrackKind : uint32_t {
  kThread = 0,
  kGpuQueue = 1,
  kDevice = 2,    // one process's use of it, or in a recorder's stream the device as a whole
  kProcess = 3,   // the stream's process as a whole, for its counters
  kHost = 4,      // the machine as a whole, in a recorder's stream
  kCommand = 5,   // all recorded processes together, likewise
  kWaveSlot = 6,  // a place for one wave in a GPU's SIMD unit
};

constexpr uint64_t kProcessTrackKey = 0;

struct Track {
  uint64_t key = 0;  // the same track has the same key in every batch of its stream; its last name counts
  TrackKind kind = TrackKind::kThread;
  std::string name;
  uint32_t tid = 0;  // as the process saw it; 0 unless a thread
  int32_t device = -1;
};

enum class ModuleKind : uint32_t { kElf = 0, kJit = 1, kPython = 2, kGpuCode = 3 };

struct Module {
  // Safe as a file name. For ELF it is the build id in hex, or "x" and a hash of the content where there is
  // none. All of one process's generated code is one kJit module, whose path is its perf map. A kPython
  // module is one source file. A kGpuCode module is a code object, which the recording holds: see
  // code_object_path. Its path is only a name for people.
  std::string id;
  ModuleKind kind = ModuleKind::kElf;
  std::string path;
};

enum class FrameKind : uint8_t { kNative = 0, kInline = 1, kLabel = 2, kGpu = 3, kPython = 4, kLoop = 5 };

constexpr std::string_view kFrameKindNames[] = {"native", "inline", "label", "gpu", "python", "loop"};

constexpr std::string_view name_of(FrameKind kind) {
  return kFrameKindNames[static_cast<size_t>(kind)];
}

enum class LocationKind : uint32_t {
  kCode = 0,    // `module` and `address`; sealing finds the names
  kLabel = 1,   // `name` is a remark in brackets, such as kIncompleteStack
  kPython = 2,  // `module` is the file, `address` the line, and `name` the function's qualified name
  kNamed = 3,   // one frame, as another tool named it: `module` is a string, and `address` the line
};

// The root of every stack whose unwinding stopped before the end marker.
constexpr std::string_view kIncompleteStack = "[incomplete stack]";

namespace label {
constexpr std::string_view kTooShort = "[too short to sample]";
constexpr std::string_view kBeforeSampling = "[before sampling began]";
constexpr std::string_view kInKernel = "[in the kernel]";
constexpr std::string_view kNotSampled = "[not sampled]";
constexpr std::string_view kPythonMissed = "[Python frames missed]";
constexpr std::string_view kForbidden = "[stack not readable]";
}  // namespace label

struct Location {
  LocationKind kind = LocationKind::kCode;
  uint32_t module = 0;
  // The ELF virtual address (absolute in a kJit module) of a byte in the instruction that was running or
  // calling: a return address is stored less one.
  uint64_t address = 0;
  StringId name = 0;
  StringId file = 0;                          // of kNamed
  FrameKind frame_kind = FrameKind::kNative;  // likewise
};

// A call path is a chain of nodes. A parent always precedes its children.
struct Node {
  StackId parent = 0;
  uint32_t location = 0;
};

struct Metric {
  std::string name;
  std::string unit;         // "ns", "bytes" or "count"
  std::string aggregation;  // "sum"
};

constexpr std::string_view kCpuTime = "cpu_time";

// The ticks of a sample that is a total over the whole run, as in another tool's profile.
constexpr uint64_t kNoTicks = uint64_t{1} << 63;

struct Sample {
  uint32_t track = 0;
  uint32_t metric = 0;
  uint64_t ticks = 0;
  int64_t value = 0;
  StackId stack = 0;
};

namespace category {
constexpr std::string_view kGpuApi = "gpu_api";
constexpr std::string_view kKernel = "kernel";
constexpr std::string_view kCopy = "copy";
constexpr std::string_view kMemset = "memset";
}  // namespace category

// A span whose `link_in` equals another's `link_out`, in the same stream, was caused by it. The two may be in
// different batches, in either order, and one cause may have many effects. An effect that has no stack takes
// that of its cause: this is how GPU work gets the call path that launched it.
struct Span {
  uint32_t track = 0;
  uint64_t ticks = 0;
  int64_t duration_ns = 0;
  StringId category = 0;
  StringId name = 0;   // a kernel's name is mangled
  int64_t bytes = -1;  // -1 where it does not apply
  StackId stack = 0;
  uint64_t link_out = 0;
  uint64_t link_in = 0;
};

// A function that --trace chose, whether or not it was ever called. A Python function is known only once it
// is.
struct TracedFunction {
  StringId module = 0;  // its path
  StringId name = 0;    // that of its spans
  uint64_t address = 0;
  uint64_t size = 0;
  StringId skip_reason = 0;  // 0 if it is traced
};

// A span of the category "function", in the form in which it is written by the million. Decoding turns each
// into a Span whose stack is the callee's, so no reader meets one. A batch that has any has no clock. On each
// track the calls nest, and come in the order in which they ended.
struct Call {
  uint64_t end_unix_ns = 0;
  uint64_t duration_ns = 0;
  uint32_t callee = 0;
  uint32_t track = 0;
};

struct Callee {
  StringId name = 0;
  StackId stack = 0;  // the function alone
};

struct SpanValue {
  uint32_t span = 0;
  StringId name = 0;
  int64_t value = 0;
  double fraction = 0;  // to be added to it
};

struct Counter {
  uint32_t track = 0;
  StringId name = 0;
  uint64_t ticks = 0;
  double value = 0;
};

// The cost of one machine instruction, over the whole run: see stalls.hpp for the metrics. A row that has no
// function is of the code address at which its stack ends, and sealing tells the rest.
struct Instruction {
  StringId module = 0;
  StringId function = 0;
  int64_t address = -1;  // within the module; -1 if unknown
  StringId text = 0;     // its disassembly
  StringId file = 0;
  uint32_t line = 0;
  StackId stack = 0;
  StringId metric = 0;
  int64_t value = 0;
};

// Something that was not measured. Rows with the same source and reason add up.
struct Loss {
  std::string source;
  std::string reason;
  std::string remedy;
  uint64_t count = 0;
  int64_t cpu_ns = 0;  // the CPU time concerned, where that is known
};

// The source of losses that concern only the call paths of time that was measured.
constexpr std::string_view kUnwinderLosses = "unwinder";

// About the run as a whole. A later value of a key replaces an earlier one.
struct Fact {
  std::string key;
  std::string value;
};

namespace fact {
// Written before the program starts.
constexpr std::string_view kVersion = "wavelens_version";
constexpr std::string_view kCommand = "command";
constexpr std::string_view kDirectory = "directory";
constexpr std::string_view kHost = "host";
constexpr std::string_view kKernel = "kernel";
constexpr std::string_view kCpu = "cpu";
constexpr std::string_view kStartUnixNs = "start_unix_ns";  // time zero of the recording
constexpr std::string_view kRateHz = "rate_hz";
constexpr std::string_view kSampler = "sampler";           // one of those in `sampler`
constexpr std::string_view kEnvironmentPrefix = "env.";    // then the variable's name
constexpr std::string_view kKeepSource = "keep_source";    // "0" forbids readers to add source when they seal
constexpr std::string_view kAttachedPid = "attached_pid";  // such a run has no exit status
// Written when the program has ended: one of the first two, and the rest.
constexpr std::string_view kExitCode = "exit_code";
constexpr std::string_view kExitSignal = "exit_signal";
constexpr std::string_view kWallNs = "wall_ns";
constexpr std::string_view kWindowNs = "window_ns";  // how long the recorder had it started, if not always
constexpr std::string_view kUserNs = "user_ns";      // the kernel's own account, as from getrusage
constexpr std::string_view kSystemNs = "system_ns";
constexpr std::string_view kProcessStreams = "process_streams";  // how many the recorder had finished
// Of a run that another tool recorded.
constexpr std::string_view kImportedFrom = "imported_from";     // the files and their formats, in words
constexpr std::string_view kImportedName = "imported_name";     // of the file or folder
constexpr std::string_view kImportNotePrefix = "import_note.";  // then a subject
}  // namespace fact

namespace sampler {
constexpr std::string_view kPerf = "perf events";
constexpr std::string_view kTimers = "POSIX timers";
constexpr std::string_view kProc = "/proc";
}  // namespace sampler

// The content of one chunk. It refers to nothing outside itself, so damage to a file costs only the chunks
// that it touches, and any chunk can be read without those before it.
struct Batch {
  std::vector<Process> process;  // one row in a process's stream, none in a recorder's
  std::vector<ClockSync> clock;  // by time; with none, ticks are Unix nanoseconds
  std::vector<std::string> strings{""};
  std::vector<Track> tracks;
  std::vector<Module> modules;
  std::vector<Location> locations;
  std::vector<Node> nodes{Node{}};  // the first stands for "no stack"
  std::vector<Metric> metrics;
  std::vector<Sample> samples;  // in time order within a track
  std::vector<Span> spans;
  std::vector<SpanValue> span_values;  // by span
  std::vector<Counter> counters;
  std::vector<Instruction> instructions;
  std::vector<Loss> losses;
  std::vector<Fact> facts;
  std::vector<TracedFunction> traced_functions;  // in a recorder's stream; each rank's may repeat them
  std::vector<Callee> callees;
  std::vector<Call> calls;
  bool is_last = false;  // the writer closed the stream with this batch

  int64_t unix_ns(uint64_t ticks) const;
  int64_t total_of(std::string_view metric) const;
};

}  // namespace wavelens::format
