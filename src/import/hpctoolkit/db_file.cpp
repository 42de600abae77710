#include "import/hpctoolkit/db_file.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace wavelens::importers::hpctoolkit {
namespace {

constexpr uint64_t kVersionAt = 0x0E;
constexpr int kVersion = 4;
constexpr uint64_t kMostPasses = 16;  // as structures may share a string

}  // namespace

DbFile::DbFile(const Input& input) : content_(input), work_left_(kMostPasses * content_.bytes().size()) {
  const int version = get<uint8_t>(kVersionAt);
  if (version == kVersion) return;
  throw Error(fmt::format("{} is of HPCToolkit's format {}, and only {} is known", shell_quoted(input.path),
                          version, kVersion),
              "Run an hpcprof that writes that format on the measurements.");
}

void DbFile::check(uint64_t offset, uint64_t size) const {
  const uint64_t end = content_.bytes().size();
  if (offset > end || size > end - offset)
    throw Damage(fmt::format("is cut off or damaged: it refers to more than its {} bytes", end));
}

void DbFile::spend(uint64_t bytes) {
  if (bytes > work_left_) throw Damage("is damaged: its structures overlap");
  work_left_ -= bytes;
}

uint64_t DbFile::pointer(uint64_t offset) const {
  const auto target = get<uint64_t>(offset);
  check(target, 0);
  return target;
}

std::string_view DbFile::text(uint64_t offset) {
  const uint64_t start = pointer(offset);
  if (start == 0) return {};
  const std::string_view rest = content_.bytes().substr(start);
  const std::string_view text = rest.substr(0, rest.find('\0'));
  check(start, text.size() + 1);
  spend(text.size());
  return text;
}

Array DbFile::array(uint64_t start, uint64_t count, uint64_t stride, uint64_t least_stride) {
  if (count == 0) return {};
  if (stride < least_stride) throw Damage("is damaged: a structure is too small");
  check(0, count);
  check(start, count * stride);
  spend(count * stride);
  return {start, count, stride};
}

}  // namespace wavelens::importers::hpctoolkit
