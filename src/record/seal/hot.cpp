#include "record/seal/hot.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <unordered_map>

#include "base/clock.hpp"
#include "record/seal/python_source.hpp"

namespace wavelens::record {
namespace {

struct Ration {
  uint64_t floor_bytes;  // shared among the modules, and spent once
  uint64_t bytes_per_sample;
  uint64_t limit_bytes;  // for one module
};

constexpr Ration kCodeRation{64 << 10, 16, 8 << 20};
constexpr Ration kSourceRation{1 << 20, 64, 16 << 20};
constexpr uint64_t kMaxSourceFileBytes = 4 << 20;
// What has less than one sample in this many is not hot.
constexpr uint64_t kColdRatio = 2000;
// A file that only calls what is hot, as a main program does, needs this many times more. Its module may have
// no samples to earn a ration with.
constexpr uint64_t kCallsPerSample = 40;
constexpr uint64_t kCallerSourceBytes = 256 << 10;

uint64_t budget(const Ration& ration, const HotChoice& choice, uint64_t stored_bytes) {
  const uint64_t samples = choice.hits.samples();
  const uint64_t floor = ration.floor_bytes * samples / std::max<uint64_t>(choice.samples_in_all_modules, 1);
  const uint64_t earned = floor - std::min(floor, stored_bytes) + samples * ration.bytes_per_sample;
  return std::min(earned, ration.limit_bytes - std::min(ration.limit_bytes, stored_bytes));
}

uint64_t source_budget(const HotChoice& choice, uint64_t stored_bytes) {
  return std::max(budget(kSourceRation, choice, stored_bytes),
                  kCallerSourceBytes - std::min(kCallerSourceBytes, stored_bytes));
}

template <class Key>
std::vector<Key> hottest_first(const std::unordered_map<Key, uint64_t>& counts, const HotChoice& choice) {
  std::vector<std::pair<uint64_t, Key>> rows;
  for (const auto& [key, count] : counts) {
    if (count * kColdRatio >= choice.samples_in_all_modules) rows.emplace_back(count, key);
  }
  std::sort(rows.rbegin(), rows.rend());
  std::vector<Key> keys;
  keys.reserve(rows.size());
  for (const auto& [count, key] : rows) keys.push_back(key);
  return keys;
}

std::vector<std::string_view> files_at(uint64_t address, const format::Names& names,
                                       const NamesFile& stored) {
  std::vector<std::string_view> files;
  auto row = std::partition_point(names.frames.begin(), names.frames.end(),
                                  [&](const format::AddressFrame& frame) { return frame.address < address; });
  for (; row != names.frames.end() && row->address == address; ++row)
    files.push_back(names.strings[row->file]);
  if (!files.empty()) return files;
  for (const format::NamedFrame& frame : stored.index().frames_at(address)) files.push_back(frame.file);
  return files;
}

int64_t modified_ns(int fd) {
  struct stat status {};
  return fstat(fd, &status) == 0 ? to_ns(status.st_mtim) : 0;
}

// A relative path is relative to a directory of the build, and a file changed since has other lines.
std::string source_text(std::string_view path, uint64_t max_bytes, int64_t built_ns) {
  const Fd file = path.starts_with('/') ? open_regular_file(std::string(path)) : Fd();
  const uint64_t size = file ? file_size(file.get()) : 0;
  if (size == 0 || size > max_bytes || modified_ns(file.get()) > built_ns) return {};
  std::string text = read_at(file.get(), 0, size);
  return text.find('\0') == std::string::npos ? text : "";
}

}  // namespace

std::vector<binary::Range> choose_hot_code(const HotChoice& choice, const std::vector<binary::Range>& found,
                                           bool is_named_anew) {
  std::map<uint64_t, uint64_t> sizes = choice.stored.function_sizes();
  for (const binary::Range& row : found) sizes[row.start] = row.size;
  std::unordered_map<uint64_t, uint64_t> counts;
  const auto count_functions = [&](const auto& by_address) {
    for (const auto& [address, count] : by_address) {
      auto function = sizes.upper_bound(address);
      if (count == 0 || function == sizes.begin()) continue;
      --function;
      if (address - function->first < function->second) counts[function->first] += count;
    }
  };
  count_functions(choice.hits.calls);
  // Callers come after all that is hot itself, or a deep stack would use the ration up.
  const uint64_t least_hot = (choice.samples_in_all_modules + kColdRatio - 1) / kColdRatio;
  for (auto& [start, count] : counts) count = std::min(count / kCallsPerSample, least_hot);
  count_functions(choice.hits.addresses);
  uint64_t left = budget(kCodeRation, choice, choice.stored.code_bytes());
  std::vector<binary::Range> chosen;
  for (const uint64_t start : hottest_first(counts, choice)) {
    const uint64_t size = sizes[start];
    if (size > left || choice.stored.index().code_starting_at(start) != nullptr) continue;
    chosen.push_back({start, size});
    left -= size;
  }
  for (const auto& [start, size] : sizes) {
    if (is_named_anew && choice.stored.index().code_starting_at(start) != nullptr)
      chosen.push_back({start, size});
  }
  std::ranges::sort(chosen, {}, &binary::Range::start);
  return chosen;
}

void add_hot_source(const HotChoice& choice, const binary::ElfFile& binary, format::Names& names) {
  std::unordered_map<std::string_view, uint64_t> counts;
  const auto count_files = [&](const auto& by_address) {
    for (const auto& [address, count] : by_address) {
      if (count == 0) continue;
      std::vector<std::string_view> files = files_at(address, names, choice.stored);
      std::sort(files.begin(), files.end());
      files.erase(std::unique(files.begin(), files.end()), files.end());
      for (const std::string_view file : files) counts[file] += count;
    }
  };
  count_files(choice.hits.calls);
  for (auto& [file, count] : counts) count /= kCallsPerSample;
  count_files(choice.hits.addresses);
  uint64_t left = source_budget(choice, choice.stored.source_bytes());
  const int64_t built_ns = modified_ns(binary.fd());
  for (const std::string_view path : hottest_first(counts, choice)) {
    if (choice.stored.index().source(path) != nullptr) continue;
    std::string text = source_text(path, std::min(left, kMaxSourceFileBytes), built_ns);
    left -= text.size();
    if (!text.empty()) names.sources.push_back({std::string(path), std::move(text)});
  }
}

void add_hot_python(const HotChoice& choice, format::Names& names) {
  const format::Module& module = choice.hits.module;
  uint64_t calls = 0;
  for (const auto& [line, count] : choice.hits.calls) calls += count;
  const uint64_t samples = choice.hits.samples() + calls / kCallsPerSample;
  if (samples == 0 || samples * kColdRatio < choice.samples_in_all_modules) return;
  if (choice.stored.index().source(module.path) != nullptr) return;
  std::string text = python_source(module, choice.hits.fd);
  if (!text.empty() && text.size() <= source_budget(choice, 0))
    names.sources.push_back({module.path, std::move(text)});
}

}  // namespace wavelens::record
