// Where a binary's separate debug file may be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavelens::binary {

struct DebugSearch {
  std::string binary_path;
  std::string build_id;   // in hex; empty if it has none
  std::string link_name;  // from .gnu_debuglink; empty if it has none

  // Under the directories in WAVELENS_DEBUG_PATH and /usr/lib/debug, and beside the binary.
  std::vector<std::string> paths() const;

  // Changes when a search could end differently, and is empty while it could find nothing. Opens no file.
  std::string fingerprint(bool may_download) const;
};

}  // namespace wavelens::binary
