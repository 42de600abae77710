#include "import/amd/words.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "base/file.hpp"
#include "base/text.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::importers::amd {
namespace {

int32_t rank_in_name(const std::string& name) {
  constexpr std::string_view kWord = "rank";
  for (size_t at = name.find(kWord); at != std::string::npos; at = name.find(kWord, at + 1)) {
    if (at != 0 && std::isalpha(static_cast<unsigned char>(name[at - 1])) != 0) continue;
    std::string_view rest = std::string_view(name).substr(at + kWord.size());
    if (rest.find_first_of("_-.") == 0) rest.remove_prefix(1);
    int32_t rank = -1;
    std::from_chars(rest.data(), rest.data() + rest.size(), rank);
    if (rank >= 0) return rank;
  }
  return -1;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

std::string_view category_of_domain(std::string_view domain) {
  namespace category = format::category;
  const std::string words = lower_case(domain);
  for (const std::string_view ours :
       {category::kRegion, category::kRange, category::kMark, category::kIo, category::kLock,
        category::kCollective, category::kHandoff, category::kPause}) {
    if (words == ours) return ours;
  }
  if (has_any(words, {"marker_control", "marker_name"})) return category::kGpuApi;
  if (has_any(words, {"marker", "roctx"}) || words == "user") return category::kRegion;
  if (has_any(words, {"kfd", "code_object", "gpu_annotation", "gpu_sync"})) return category::kRange;
  if (has_any(words, {"ompt", "openmp"})) return "openmp";
  if (words == "mpi") return "mpi";
  return has_any(words, {"api", "hip", "hsa", "rccl"}) ? category::kGpuApi : category::kFunction;
}

bool is_collective_call(std::string_view function) {
  return function.starts_with("nccl") && has_any(function, {"Gather", "Reduce", "AllTo", "Allto", "Broadcast",
                                                            "Bcast", "Scatter", "Send", "Recv"});
}

uint64_t address_in(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  uint64_t address = 0;
  std::from_chars(text.data(), text.data() + text.size(), address, is_hex ? 16 : 10);
  return address;
}

uint32_t task_id(int64_t number) {
  return number > 0 && number <= UINT32_MAX ? static_cast<uint32_t>(number) : 0;
}

std::string full_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(directory_name(path), error);
  return error ? path : (folder / base_name(path)).string();
}

int32_t rank_in_path(std::string_view path) {
  constexpr size_t kNamesLookedAt = 3;
  const std::vector<std::string_view> names = split(path, '/');
  for (size_t i = 1; i <= std::min(names.size(), kNamesLookedAt); ++i) {
    if (const int32_t rank = rank_in_name(lower_case(names[names.size() - i])); rank >= 0) return rank;
  }
  return -1;
}

}  // namespace wavelens::importers::amd
