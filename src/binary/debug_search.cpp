#include "binary/debug_search.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/content_hash.hpp"
#include "binary/debuginfod.hpp"

namespace wavelens::binary {
namespace {

std::vector<std::string_view> debug_roots() {
  const char* chosen = std::getenv("WAVELENS_DEBUG_PATH");
  std::vector<std::string_view> roots = split(chosen == nullptr ? "" : chosen, ':');
  std::erase(roots, "");
  roots.emplace_back("/usr/lib/debug");
  return roots;
}

}  // namespace

std::vector<std::string> DebugSearch::paths() const {
  std::vector<std::string> found;
  const std::string_view directory = directory_name(binary_path);
  for (const std::string_view root : debug_roots()) {
    if (build_id.size() <= 2) break;
    found.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, build_id.substr(0, 2), build_id.substr(2)));
  }
  if (link_name.empty()) return found;
  if (link_name.starts_with('/')) {
    found.push_back(link_name);
  } else {
    if (link_name != base_name(binary_path)) found.push_back(fmt::format("{}/{}", directory, link_name));
    found.push_back(fmt::format("{}/.debug/{}", directory, link_name));
  }
  for (const std::string_view root : debug_roots()) {
    found.push_back(fmt::format("{}/{}/{}", root, directory, link_name));
    found.push_back(fmt::format("{}/{}", root, base_name(link_name)));
  }
  return found;
}

std::string DebugSearch::fingerprint(bool may_download) const {
  std::string state(may_download && !build_id.empty() ? debuginfod_servers() : "");
  for (const std::string& path : paths()) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0)
      state += fmt::format("\n{} {} {}", path, status.st_size, status.st_mtime);
  }
  return state.empty() ? "" : fmt::format("{:016x}", content_hash(state));
}

}  // namespace wavelens::binary
