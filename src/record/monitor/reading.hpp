#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens::record {

// What one source shows at one moment.
struct Reading {
  enum class Kind {
    kLevel,     // stored as it is
    kTotal,     // only rises, and is stored as its rise while recording
    kBusyTime,  // nanoseconds that only rise, stored as a percentage of the time since the reading before
  };

  std::string name;
  Kind kind = Kind::kLevel;
  double value = 0;

  bool operator==(const Reading&) const = default;
};

using Readings = std::vector<Reading>;

// For the kernel's text files. Each is empty if the text holds no such number.
std::optional<double> first_number(std::string_view text);
std::optional<double> number_after(std::string_view text, std::string_view label);
std::vector<std::string_view> words_of(std::string_view line);

// Adds nothing for a value that could not be read.
void add_reading(Readings& readings, std::string name, Reading::Kind kind, std::optional<double> value,
                 double unit = 1);

// The length of the ticks in which /proc counts time.
double proc_tick_ns();

}  // namespace wavelens::record
