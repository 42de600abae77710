#include "record/monitor/reading.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace wavelens::record {

std::optional<double> first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<double> number_after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  return at == std::string_view::npos ? std::nullopt : first_number(text.substr(at + label.size()));
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  std::erase(words, "");
  return words;
}

void add_reading(Readings& readings, std::string name, Reading::Kind kind, std::optional<double> value,
                 double unit) {
  if (value) readings.push_back({std::move(name), kind, *value * unit});
}

double proc_tick_ns() {
  return static_cast<double>(kSecond) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace wavelens::record
