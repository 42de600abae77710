#include "server/question.hpp"

#include <fmt/core.h>

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wavelens::server {
namespace {

constexpr const char* kMendAddress =
    "If the address was edited, or is of another recording, remove all after its #.";

std::string decoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

[[noreturn]] void refuse(std::string_view parameter, std::string_view text) {
  throw UsageError(text.empty() ? fmt::format("'{}' is missing", parameter)
                                : fmt::format("'{}' cannot be {}", parameter, text.substr(0, 40)),
                   kMendAddress);
}

int64_t number_in(std::string_view parameter, std::string_view text, int64_t lowest = INT64_MIN,
                  int64_t highest = INT64_MAX) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < lowest || number > highest)
    refuse(parameter, text);
  return number;
}

std::vector<std::string_view> items_of(std::string_view list, char separator) {
  return list.empty() ? std::vector<std::string_view>() : split(list, separator);
}

std::vector<model::TrackId> tracks_in(std::string_view list, int64_t count) {
  std::vector<model::TrackId> tracks;
  int64_t next = 0;
  for (const std::string_view item : items_of(list, ',')) {
    const size_t dash = item.find('-');
    next = number_in("tracks", item.substr(0, dash), next, count - 1);
    const int64_t last =
        dash == std::string_view::npos ? next : number_in("tracks", item.substr(dash + 1), next, count - 1);
    while (next <= last) tracks.push_back(static_cast<model::TrackId>(next++));
  }
  return tracks;
}

}  // namespace

Question Question::parse(std::string_view text) {
  const size_t mark = std::min(text.find('?'), text.size());
  Question question{std::string(text.substr(0, mark))};
  for (const std::string_view pair : items_of(text.substr(std::min(mark + 1, text.size())), '&')) {
    const size_t equals = pair.find('=');
    if (equals != std::string_view::npos)
      question.parameters[decoded(pair.substr(0, equals))] = decoded(pair.substr(equals + 1));
  }
  return question;
}

std::string Question::key() const {
  std::string result = name;
  for (const auto& [parameter, value] : parameters) {
    if (!value.empty())
      result += fmt::format("{}{}={}", result.size() == name.size() ? '?' : '&', parameter, value);
  }
  return result;
}

Question Question::with(const std::string& parameter, std::string value) const {
  Question result = *this;
  result.parameters[parameter] = std::move(value);
  return result;
}

Question Question::with(const std::string& parameter, int64_t value) const {
  return with(parameter, std::to_string(value));
}

std::string_view Question::text(std::string_view parameter) const {
  const auto found = parameters.find(parameter);
  return found == parameters.end() ? std::string_view() : found->second;
}

std::optional<int64_t> Question::optional_number(std::string_view parameter) const {
  return text(parameter).empty() ? std::nullopt : std::optional(number(parameter));
}

int64_t Question::number(std::string_view parameter, int64_t lowest, int64_t highest) const {
  return number_in(parameter, text(parameter), lowest, highest);
}

std::vector<int64_t> Question::numbers(std::string_view parameter) const {
  std::vector<int64_t> result;
  for (const std::string_view item : items_of(text(parameter), ','))
    result.push_back(number_in(parameter, item));
  return result;
}

analysis::Filter Question::filter(const model::Run& run) const {
  analysis::Filter result;
  result.tracks = tracks_in(text("tracks"), std::ssize(run.tracks));
  if (!text("from").empty()) result.time.low = number("from", INT64_MIN, INT64_MAX - 1);
  if (!text("to").empty()) result.time.high = number("to", result.time.low + 1) - 1;
  return result;
}

}  // namespace wavelens::server
