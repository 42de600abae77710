#include "record/gpu/counter_input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "format/gpu_counters.hpp"

namespace wavelens::record {
namespace {

constexpr char kFileRemedy[] =
    "Write lines such as 'pmc: SQ_WAVES FETCH_SIZE', 'kernel: gemm', 'range: 0:9' and 'gpu: 0', as plain "
    "text.";
constexpr size_t kLongestName = 200;
constexpr size_t kMostNameBytes = 100'000;  // a variable of the environment holds them

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  constexpr std::string_view kSeparators = " \t\r\n,";
  while (!text.empty()) {
    const size_t size = std::min(text.find_first_of(kSeparators), text.size());
    if (size != 0) words.push_back(text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return words;
}

// `place` begins the message.
void add_names(CounterRequest& request, std::string_view list, const std::string& place) {
  for (const std::string_view name : words_of(list)) {
    const auto is_allowed = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_.[]").find(c) != std::string_view::npos;
    };
    if (name.size() > kLongestName || !std::ranges::all_of(name, is_allowed)) {
      throw UsageError(
          fmt::format("{} '{}', which is no name of a counter", place, name.substr(0, kLongestName)),
          "Put commas or spaces between names from 'wavelens list --gpu'.");
    }
    if (std::ranges::count(request.names, name) == 0) request.names.emplace_back(name);
  }
}

std::optional<uint64_t> whole_number(std::string_view text) {
  uint64_t number = 0;
  text = trimmed(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

void set_range(CounterRequest& request, std::string_view text, const std::string& place) {
  if (text.empty()) return;
  const size_t colon = text.find(':');
  const std::string_view end = colon == std::string_view::npos ? text : trimmed(text.substr(colon + 1));
  const std::optional<uint64_t> first = whole_number(text.substr(0, colon));
  const std::optional<uint64_t> last = end.empty() ? UINT64_MAX : whole_number(end);
  if (!first || !last || *last < *first) {
    throw UsageError(fmt::format("{} '{}', which is no range of launches", place, text),
                     "Give the first and the last, counted from 0, as in 3:9 or 3: or 3.");
  }
  request.first_dispatch = *first;
  request.last_dispatch = *last;
}

void add_gpus(CounterRequest& request, std::string_view list, const std::string& place) {
  for (const std::string_view word : words_of(list)) {
    const uint64_t number = whole_number(word).value_or(UINT64_MAX);
    if (number > UINT32_MAX)
      throw UsageError(fmt::format("{} '{}', which is no number of a GPU", place, word),
                       "Count them from 0.");
    request.gpus.push_back(static_cast<uint32_t>(number));
  }
}

void read_line(CounterRequest& request, std::string_view line, const std::string& place) {
  const size_t colon = line.find(':');
  std::string key(trimmed(line.substr(0, colon)));
  std::ranges::transform(key, key.begin(), [](unsigned char c) { return std::tolower(c); });
  if (colon == std::string_view::npos) key.clear();
  const std::string_view rest = trimmed(line.substr(colon + 1));
  if (key == "pmc") return add_names(request, rest, place);
  if (key == "range") return set_range(request, rest, place);
  if (key == "gpu") return add_gpus(request, rest, place);
  if (key != "kernel")
    throw UsageError(fmt::format("{} '{}', which wavelens does not understand", place, line.substr(0, 60)),
                     kFileRemedy);
  for (const std::string_view part : words_of(rest)) request.kernels.emplace_back(part);
}

CounterRequest read_input_file(const std::string& path, std::string_view option) {
  const std::optional<std::string> content = read_file(path);
  if (!content) {
    throw UsageError(fmt::format("{} cannot read {}: {}", option, path, std::strerror(errno)),
                     "Give the path of an input file of rocprof's, or a list of counters.");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view text = *content;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\0') != std::string_view::npos)
    throw UsageError(path + " is not text in UTF-8", "Save it as that.");
  CounterRequest request;
  size_t number = 0;
  for (const std::string_view line : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    const std::string_view said = trimmed(line.substr(0, line.find('#')));
    ++number;
    if (!said.empty()) read_line(request, said, fmt::format("line {} of {} has", number, path));
  }
  if (request.names.empty()) throw UsageError(path + " names no counter", kFileRemedy);
  return request;
}

bool is_path(const std::string& text) {
  struct stat status {};
  return text.find('/') != std::string::npos || text.ends_with(".txt") ||
         (text != format::kCounterPreset && stat(text.c_str(), &status) == 0 && !S_ISDIR(status.st_mode));
}

}  // namespace

CounterRequest counter_request_from(const std::string& list_or_path, std::string_view option) {
  CounterRequest request;
  if (is_path(list_or_path)) {
    request = read_input_file(list_or_path, option);
  } else {
    add_names(request, list_or_path, fmt::format("{} was given", option));
  }
  if (request.names.empty()) {
    throw UsageError(fmt::format("{} was given no counter", option),
                     fmt::format("Give '{}', or names from 'wavelens list --gpu'.", format::kCounterPreset));
  }
  size_t bytes = 0;
  for (const auto* list : {&request.names, &request.kernels}) {
    for (const std::string& name : *list) bytes += name.size() + sizeof "counter ";
  }
  if (bytes > kMostNameBytes)
    throw UsageError(fmt::format("{} was given too many names", option), "Divide them among several runs.");
  return request;
}

}  // namespace wavelens::record
