#include "record/seal/python_source.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "binary/content_hash.hpp"

namespace wavelens::record {

std::string python_module_id(const std::string& path, int fd) {
  struct stat status {};
  fstat(fd, &status);
  return fmt::format("py-{:016x}", binary::content_hash(
                                       fmt::format("{} {} {}", path, status.st_size, to_ns(status.st_mtim))));
}

std::string python_source(const format::Module& module, int fd) {
  constexpr uint64_t kLargestFile = 4 << 20;
  const Fd opened = fd < 0 && module.path.starts_with('/') ? open_regular_file(module.path) : Fd();
  if (fd < 0) fd = opened.get();
  if (fd < 0 || file_size(fd) > kLargestFile || python_module_id(module.path, fd) != module.id) return {};
  return read_at(fd, 0, file_size(fd));
}

}  // namespace wavelens::record
