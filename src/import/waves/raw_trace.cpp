#include "import/waves/raw_trace.hpp"

#include <elf.h>
#include <fmt/core.h>

#include "import/amd/words.hpp"
#include "import/waves/code_objects.hpp"
#include "import/waves/ui_folder.hpp"

namespace wavelens::importers::waves {
namespace {

constexpr std::string_view kEngineWords = "shader_engine_";
constexpr std::string_view kObjectWords = "code_object_id_";

std::string folder_of(const Input& input) {
  return std::string(directory_name(amd::full_path(input.path)));
}

std::string_view process_of(const Input& input) {
  return input.name().substr(0, input.name().find('_'));
}

// Those of its own process come last, and so count.
std::map<int64_t, std::string> code_objects_for(const Input& trace, std::span<const Input* const> all) {
  std::map<int64_t, std::string> paths;
  const std::string folder = folder_of(trace);
  for (const bool is_own : {false, true}) {
    for (const Input* object : all) {
      if ((process_of(*object) == process_of(trace)) != is_own || folder_of(*object) != folder) continue;
      const std::vector<int64_t> id = numbers_in(object->name().substr(object->name().find(kObjectWords)));
      if (!id.empty()) paths[id[0]] = object->path;
    }
  }
  return paths;
}

template <class Record>
std::span<const Record> as(const void* records, size_t count) {
  return {static_cast<const Record*>(records), records == nullptr ? 0 : count};
}

class RawReader {
 public:
  RawReader(const RawDispatch& raw, Trace& trace, Dispatch& dispatch)
      : trace_(trace), dispatch_(dispatch), code_(trace, dispatch.listing(), raw.code_objects) {}

  void read(const Input& input, int64_t engine, const Decoder& decoder) {
    engine_ = engine;
    clocks_.clear();
    trace_.salvage(input, [&] {
      const Content content(input);
      decoder.decode(content.bytes(), {std::bind_front(&RawReader::take, this),
                                       std::bind_front(&CodeObjects::instruction_at, &code_)});
      if (content.is_cut_off()) throw Damage("is cut off");
    });
    if (clocks_.empty() || clocks_.back().ticks <= clocks_.front().ticks) return;
    hertz_ = tick_rate_ *
             static_cast<double>(as_time(clocks_.back().cycles) - as_time(clocks_.front().cycles)) /
             static_cast<double>(clocks_.back().ticks - clocks_.front().ticks);
  }

  void finish() {
    dispatch_.add_occupancy(std::move(changes_));
    dispatch_.add_readings(std::move(readings_), {});
    if (hertz_ > 0) dispatch_.add_clock(hertz_);
    dispatch_.listing().write_costs(dispatch_.process());
  }

 private:
  void take(abi::Record kind, const void* records, size_t count) {
    switch (kind) {
      case abi::Record::kGeneration:
        generation_ = reinterpret_cast<intptr_t>(records);
        break;
      case abi::Record::kOccupancy:
        for (const abi::Occupancy& row : as<abi::Occupancy>(records, count)) {
          changes_.push_back({{engine_, row.unit, row.simd, row.slot},
                              as_time(static_cast<int64_t>(row.time)),
                              (row.flags & 1) != 0,
                              code_.function_at(row.kernel)});
        }
        break;
      case abi::Record::kReading:
        for (const auto& [time, n, unit, bank] : as<abi::Reading>(records, count))
          readings_.push_back({engine_, unit, bank, as_time(time), {n[0], n[1], n[2], n[3]}});
        break;
      case abi::Record::kWave:
        for (const auto* at = static_cast<const char*>(records); count-- != 0;)
          at += take_wave(*reinterpret_cast<const abi::Wave*>(at));
        break;
      case abi::Record::kWarning:
        for (const int warning : as<int>(records, count)) take_warning(warning);
        break;
      case abi::Record::kClock:
        std::ranges::copy(as<abi::Clock>(records, count), std::back_inserter(clocks_));
        break;
      case abi::Record::kClockRate:
        for (const uint64_t rate : as<uint64_t>(records, 1)) tick_rate_ = static_cast<double>(rate);
        break;
    }
  }

  // Returns the size of its record.
  size_t take_wave(const abi::Wave& row) {
    Wave wave{{engine_, row.unit, row.simd, row.slot}, as_time(row.begin), as_time(row.end)};
    for (const abi::Step& step : as<abi::Step>(row.steps, row.step_count))
      wave.steps.push_back(
          {as_time(step.time), step.category, step.stall, as_length(step.duration), code_.line_at(step.pc)});
    for (const auto [state, duration] : as<abi::Stretch>(row.states, row.state_count))
      wave.states.push_back({state, as_length(duration)});
    if (!wave.steps.empty()) dispatch_.add_wave(wave, generation_);
    return std::max<size_t>(row.size, sizeof row);
  }

  void take_warning(int warning) {
    constexpr std::pair<const char*, const char*> kLosses[] = {
        {"the GPU dropped part of the thread trace",
         "Trace fewer shader engines or counters, or use a larger buffer."},
        {"the decoder could not match all instructions to the code",
         "Keep the .out code objects beside the .att files."},
        {"the thread trace ends before some of its waves do", "Trace again with a larger buffer."}};
    if (warning >= 1 && warning <= std::ssize(kLosses))
      trace_.add_loss(kLosses[warning - 1].first, kLosses[warning - 1].second);
  }

  Trace& trace_;
  Dispatch& dispatch_;
  CodeObjects code_;
  int64_t engine_ = 0;
  int64_t generation_ = 9;
  double tick_rate_ = 0;
  double hertz_ = 0;
  std::vector<abi::Clock> clocks_;
  std::vector<SlotChange> changes_;
  std::vector<Reading> readings_;
};

}  // namespace

// The stream has no signature that all GPUs share, so its name must agree.
bool is_raw_trace(const Input& input) {
  return (input.name().ends_with(".att") || input.name().ends_with(".att.gz")) &&
         input.head.find('\0') != std::string::npos;
}

bool is_code_object(const Input& input) {
  constexpr size_t kMachine = offsetof(Elf64_Ehdr, e_machine);
  return input.head.size() > sizeof(Elf64_Ehdr) && input.head.starts_with(ELFMAG) &&
         static_cast<uint8_t>(input.head[kMachine]) == EM_AMDGPU &&
         amd::has_any(input.name(), {kObjectWords});
}

std::vector<RawDispatch> raw_dispatches(std::span<const Input* const> traces,
                                        std::span<const Input* const> code_objects) {
  std::map<std::tuple<std::string, std::string_view, int64_t>, RawDispatch> by_name;
  for (const Input* trace : traces) {
    const std::string_view name = trace->name();
    const size_t words = std::min(name.find(kEngineWords), name.size());
    const std::vector<int64_t> before = numbers_in(name.substr(0, words));
    const std::vector<int64_t> after = numbers_in(name.substr(words));
    const bool is_usual = !before.empty() && after.size() == 2;
    RawDispatch& raw =
        by_name[{folder_of(*trace), is_usual ? name.substr(0, words) : name, is_usual ? after[1] : 0}];
    if (raw.engines.empty()) raw.code_objects = code_objects_for(*trace, code_objects);
    raw.name = is_usual ? fmt::format("agent_{}_dispatch_{}", before.back(), after[1]) : name;
    raw.engines[after.empty() ? 0 : after[0]] = trace;
  }
  std::vector<RawDispatch> all;
  all.reserve(by_name.size());
  for (auto& [name, raw] : by_name) all.push_back(std::move(raw));
  return all;
}

void read_raw_dispatch(const RawDispatch& raw, const Decoder& decoder, Trace& trace, Dispatch& dispatch) {
  RawReader reader(raw, trace, dispatch);
  for (const auto& [engine, input] : raw.engines) reader.read(*input, engine, decoder);
  reader.finish();
}

}  // namespace wavelens::importers::waves
