#include "import/waves/ui_folder.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "base/text.hpp"
#include "binary/demangle.hpp"
#include "format/waves.hpp"
#include "import/amd/words.hpp"
#include "import/waves/code_file.hpp"

namespace wavelens::importers::waves {
namespace {

enum class Kind : uint8_t { kNone, kIndex, kCode, kWave, kOccupancy, kCounters, kClock, kSnapshots };

// The last four have nothing in them that sets them apart, so their names must agree too.
Kind kind_of(const Input& input) {
  if (first_json_character(input.head) != '{') return Kind::kNone;
  const auto has = [&](std::string_view key) { return has_json_key(input.head, key); };
  const std::string_view name = input.name();
  if (has("gfxip") && (has("wave_filenames") || has("counter_names"))) return Kind::kIndex;
  if (has("wave") && has("instructions") && (has("num_insts") || has("begin"))) return Kind::kWave;
  if (has("code") && (name.starts_with("code.json") || has("header")) &&
      amd::has_any(input.head, {"\"; ", "\"s_", "\"v_"}))
    return Kind::kCode;
  if (name.starts_with("occupancy.json")) return Kind::kOccupancy;
  if (has("data") && amd::has_any(name, {"_perfcounter.json"})) return Kind::kCounters;
  if (name.starts_with("realtime.json") && amd::has_any(input.head, {"\"SE", "gfx_clock"}))
    return Kind::kClock;
  return name.starts_with("snapshots.json") && has("/") ? Kind::kSnapshots : Kind::kNone;
}

int64_t number_from(JsonReader& json) {
  const std::string_view text = json.text();
  if (const std::optional<int64_t> number = scaled_integer(text)) return *number;
  throw Damage(fmt::format("has '{}' in place of a number", printable(text.substr(0, 40))),
               "Copy it again, as rocprofv3 wrote it.");
}

// The first numbers of an array. Those that it lacks are 0.
template <size_t Count>
std::array<int64_t, Count> numbers_from(JsonReader& json) {
  std::array<int64_t, Count> numbers{};
  size_t next = 0;
  json.elements([&] {
    if (next < Count) numbers[next++] = number_from(json);
  });
  return numbers;
}

// Calls `visit(path)` for each value that is no object, with the keys that lead to it.
void for_each_leaf(JsonReader& json,
                   const std::string& path,  // NOLINT(misc-no-recursion): JSON's depth is bounded
                   const std::function<void(const std::string&)>& visit) {
  constexpr size_t kLongestPath = 4096;
  if (json.peek() != '{') return visit(path);
  json.members([&](std::string_view key) {  // NOLINT(misc-no-recursion)
    const char* slash = path.empty() || path.ends_with('/') ? "" : "/";
    if (path.size() < kLongestPath) for_each_leaf(json, fmt::format("{}{}{}", path, slash, key), visit);
  });
}

class Folder {
 public:
  Folder(Trace& trace, Dispatch& dispatch)
      : trace_(trace), dispatch_(dispatch), code_(trace, dispatch.listing()) {}

  void read(Kind kind, const Input& input) {
    if (kind == Kind::kCode) return code_.read(input);
    if (kind == Kind::kWave) return read_wave(input);
    trace_.salvage(input, [&] {
      JsonReader json(input);
      if (kind == Kind::kIndex) read_index(json);
      if (kind == Kind::kOccupancy) read_occupancy(json);
      if (kind == Kind::kCounters) read_counters(json, numbers_in(input.name()));
      if (kind == Kind::kClock) read_clock(json);
      if (kind == Kind::kSnapshots) read_snapshots(json, directory_name(input.path));
    });
  }

  void finish() {
    if (changes_.empty() && dispatch_.first_cycle()) {
      trace_.add_loss("occupancy.json is missing or unreadable, so only the traced waves are known",
                      "Copy the whole ui_output folder.");
    }
    for (size_t i = 0; i < changes_.size(); ++i) changes_[i].kernel = kernel_named(kernels_[kernel_ids_[i]]);
    dispatch_.add_occupancy(std::move(changes_));
    dispatch_.add_readings(std::move(readings_), counter_names_);
    if (hertz_ > 0) dispatch_.add_clock(hertz_);
    code_.write(dispatch_.process());
    if (!unread_waves_.empty()) {
      trace_.add_loss("filenames.json lists a wave whose file is missing or unreadable",
                      "Copy the whole ui_output folder.", unread_waves_.size());
    }
  }

 private:
  void read_index(JsonReader& json) {
    json.members([&](std::string_view key) {
      if (key == "gfxip") {
        generation_ = json.integer().value_or(generation_);
      } else if (key == "counter_names") {
        json.elements([&] { counter_names_.emplace_back(json.text()); });
      } else if (key == "wave_filenames") {
        for_each_leaf(json, "", [&](const std::string&) {
          json.elements([&] {
            if (json.peek() == '"') unread_waves_.emplace(json.text());
          });
        });
      } else if (key == "shaderdata_filenames" || key == "other_simd_filenames") {
        for_each_leaf(json, "", [&](const std::string&) {
          json.elements([&] {
            trace_.add_loss("a file of shader data, or of the other SIMD's instructions, was not read",
                            "ROCprof Compute Viewer shows those.");
          });
        });
      }
    });
  }

  void read_wave_member(JsonReader& json, std::string_view key, Wave& wave) {
    if (key == "instructions") {
      return json.elements([&] {
        const auto [time, category, stall, duration, row] = numbers_from<5>(json);
        wave.steps.push_back(
            {as_time(time), category, as_length(stall), as_length(duration), code_.line_of(row)});
      });
    }
    if (key == "timeline") {
      return json.elements([&] {
        const auto [state, duration] = numbers_from<2>(json);
        wave.states.push_back({state, as_length(duration)});
      });
    }
    for (const auto& [name, number] :
         {std::pair("begin", &wave.begin), std::pair("end", &wave.end), std::pair("cu", &wave.slot.unit),
          std::pair("simd", &wave.slot.simd), std::pair("slot", &wave.slot.slot)}) {
      if (key != name) continue;
      *number = as_time(number_from(json));
      return;
    }
  }

  void read_wave(const Input& input) {
    Wave wave;
    // A file that is cut off has its place only in its name.
    if (const std::vector<int64_t> place = numbers_in(input.name()); place.size() >= 3)
      wave.slot = {.engine = place[0], .simd = place[1], .slot = place[2]};
    trace_.salvage(input, [&] {
      JsonReader json(input);
      json.members([&](std::string_view key) {
        if (key == "wave") {
          json.members([&](std::string_view member) { read_wave_member(json, member, wave); });
        } else if (key == "name") {
          const std::string_view name = json.text();
          if (name.starts_with("SE"))
            wave.slot.engine = whole_number(name.substr(2)).value_or(wave.slot.engine);
        }
      });
    });
    if (wave.steps.empty() && wave.states.empty()) return;
    dispatch_.add_wave(wave, generation_);
    unread_waves_.erase(std::string(input.name().substr(0, input.name().rfind(".gz"))));
  }

  void read_change(JsonReader& json, int64_t engine) {
    std::array<int64_t, 6> fields{};
    if (json.peek() == '[') {
      fields = numbers_from<6>(json);
    } else {
      const int64_t bits = std::max<int64_t>(number_from(json), 0);
      fields = {8 * (bits >> 23), bits >> 19 & 15, bits >> 12 & 3,
                bits >> 14 & 15,  bits >> 18 & 1,  bits & 4095};
    }
    const auto [time, unit, simd, slot, is_beginning, kernel] = fields;
    changes_.push_back({{engine, unit, simd, slot}, as_time(time), is_beginning != 0});
    kernel_ids_.push_back(kernel);
  }

  void read_occupancy(JsonReader& json) {
    json.members([&](std::string_view key) {
      if (const std::optional<int64_t> engine = whole_number(key)) {
        json.elements([&] { read_change(json, *engine); });
      } else if (key == "dispatches") {
        json.members([&](std::string_view id) {
          std::string& name = kernels_[whole_number(id).value_or(-1)];
          name = json.text();
        });
      }
    });
  }

  // It is a name, or a code object and an address as in "4 / 0x1800".
  StringId kernel_named(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, '/');
    const std::optional<int64_t> object = parts.size() == 2 ? whole_number(trimmed(parts[0])) : std::nullopt;
    if (!object && !text.empty()) return trace_.string(binary::demangle(text));
    if (!object) return dispatch_.listing().function_at({-1, -1});
    return dispatch_.listing().function_at(
        {*object, static_cast<int64_t>(amd::address_in(trimmed(parts[1])))});
  }

  void read_counters(JsonReader& json, const std::vector<int64_t>& place) {
    json.members([&](std::string_view key) {
      if (key != "data") return;
      json.elements([&] {
        const auto [time, a, b, c, d, unit, bank] = numbers_from<7>(json);
        readings_.push_back({place.empty() ? 0 : place[0], unit, bank, as_time(time), {a, b, c, d}});
      });
    });
  }

  // Each engine has pairs of its own clock and a steady one.
  void read_clock(JsonReader& json) {
    double frequency = 0;
    std::vector<std::array<int64_t, 2>> pairs;
    json.members([&](std::string_view key) {
      if (key == "metadata") {
        json.members([&](std::string_view member) {
          if (member == "frequency") frequency = json.number().value_or(0);
        });
      } else if (pairs.empty()) {
        json.elements([&] { pairs.push_back(numbers_from<2>(json)); });
      }
    });
    if (pairs.empty()) return;
    const auto passed = [&](size_t clock) {
      return static_cast<double>(as_time(pairs.back()[clock]) - as_time(pairs.front()[clock]));
    };
    if (passed(1) > 0) hertz_ = frequency * passed(0) / passed(1);
  }

  // Only plain files of the folder itself are taken, since an exported page passes them on.
  void read_snapshots(JsonReader& json, std::string_view folder) {
    for_each_leaf(json, "", [&](const std::string& source) {
      const std::string copy = fmt::format("{}/{}", folder, base_name(json.text()));
      const Fd file = read_link(copy).empty() ? open_regular_file(copy) : Fd();
      if (!file) return;
      if (file_size(file.get()) > Trace::kLongestText)
        return trace_.add_loss("a source file of more than 1 MiB was not kept",
                               "Read it in the ui_output folder.");
      trace_.set_fact(std::string(format::waves::kSourceFactPrefix) + source,
                      read_at(file.get(), 0, file_size(file.get())));
    });
  }

  Trace& trace_;
  Dispatch& dispatch_;
  CodeFile code_;
  int64_t generation_ = 9;
  double hertz_ = 0;
  std::vector<std::string> counter_names_;
  std::set<std::string> unread_waves_;
  std::vector<SlotChange> changes_;
  std::vector<int64_t> kernel_ids_;  // one for each change
  std::map<int64_t, std::string> kernels_;
  std::vector<Reading> readings_;
};

}  // namespace

std::vector<int64_t> numbers_in(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  std::vector<int64_t> numbers;
  for (size_t at = name.find_first_of(kDigits); at != std::string_view::npos;
       at = name.find_first_of(kDigits)) {
    name.remove_prefix(at);
    const std::string_view digits = name.substr(0, name.find_first_not_of(kDigits));
    numbers.push_back(whole_number(digits).value_or(0));
    name.remove_prefix(digits.size());
  }
  return numbers;
}

bool is_ui_file(const Input& input) {
  return kind_of(input) != Kind::kNone;
}

void read_ui_folder(std::span<const Input* const> files, Trace& trace, Dispatch& dispatch) {
  std::vector<std::tuple<Kind, std::vector<int64_t>, const Input*>> order;
  for (const Input* file : files)
    order.emplace_back(kind_of(Input(file->path, file->is_named)), numbers_in(file->name()), file);
  std::ranges::sort(order);
  Folder folder(trace, dispatch);
  for (const auto& [kind, place, file] : order) folder.read(kind, *file);
  folder.finish();
}

}  // namespace wavelens::importers::waves
