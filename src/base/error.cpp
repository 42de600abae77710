#include "base/error.hpp"

#include <cerrno>
#include <cstring>

namespace wavelens {
namespace {

const char* usual_remedy(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return "Free some space, or write to another disk with -o.";
    case EFBIG:
      return "Raise the file size limit (ulimit -f).";
    case EACCES:
    case EPERM:
      return "Check the permissions, or choose another path.";
    case EROFS:
      return "Choose a path on a writable file system.";
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
      return "Check the path.";
    case EMFILE:
    case ENFILE:
      return "Raise the limit on open files (ulimit -n).";
    case ENOMEM:
      return "Free some memory, or raise the limit on it (ulimit -v).";
    default:
      return "";
  }
}

}  // namespace

Error system_error(const std::string& action, int error_number) {
  return {action + ": " + std::strerror(error_number), usual_remedy(error_number)};
}

}  // namespace wavelens
