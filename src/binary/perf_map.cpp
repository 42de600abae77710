#include "binary/perf_map.hpp"

#include <memory>
#include <optional>

#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/demangle.hpp"
#include "binary/scan.hpp"
#include "binary/string_table.hpp"

namespace wavelens::binary {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr size_t kMaxLineBytes = 64 << 10;
constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Entry {
  Range range;
  std::string name;
};

std::optional<uint64_t> take_hex(std::string_view& line) {
  line = trimmed(line);
  if (!take_prefix(line, "0x")) take_prefix(line, "0X");
  const std::optional<uint64_t> value = take_number(line, 16);
  return !line.empty() && kBlanks.find(line[0]) != std::string_view::npos ? value : std::nullopt;
}

size_t line_end(std::string_view text) {
  const auto* end = std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
  return end == text.end() ? std::string_view::npos : end - text.begin();
}

// Maps of long runs reach gigabytes, so they are never held whole. An overlong line is cut.
void for_each_line(int fd, bool wants_unfinished, auto&& visit) {
  std::string unfinished;
  const uint64_t size = file_size(fd);
  for (uint64_t offset = 0; offset < size; offset += kPieceBytes) {
    const std::string piece = read_at(fd, offset, std::min<uint64_t>(kPieceBytes, size - offset));
    std::string_view rest = piece;
    if (offset == 0) take_prefix(rest, kByteOrderMark);
    while (!rest.empty()) {
      const size_t end = line_end(rest);
      unfinished += rest.substr(0, std::min(end, kMaxLineBytes - unfinished.size()));
      if (end == std::string_view::npos) break;
      visit(unfinished);
      unfinished.clear();
      rest.remove_prefix(end + 1);
    }
  }
  if (wants_unfinished) visit(unfinished);
}

}  // namespace

format::Names read_perf_map(int fd, Addresses addresses, bool is_running) {
  std::vector<std::shared_ptr<const Entry>> entries(addresses.size());
  for_each_line(fd, !is_running, [&](std::string_view line) {
    const std::optional<uint64_t> start = take_hex(line);
    const std::optional<uint64_t> size = start ? take_hex(line) : std::nullopt;
    if (!size) return;
    std::shared_ptr<const Entry> entry;
    for_each_in(addresses, {*start, *size}, [&](size_t i) {
      if (!entry) entry = std::make_shared<Entry>(Entry{{*start, *size}, std::string(trimmed(line))});
      entries[i] = entry;
    });
  });

  format::Names names;
  StringTable strings(names.strings);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!entries[i]) continue;
    if (i == 0 || entries[i] != entries[i - 1]) {
      const Entry& entry = *entries[i];
      names.functions.push_back({entry.range.start, entry.range.size, strings.intern(demangle(entry.name))});
    }
    names.frames.push_back({addresses[i], names.functions.back().name});
  }
  return names;
}

}  // namespace wavelens::binary
