#pragma once

#include <string>
#include <vector>

#include "server/snapshot.hpp"

namespace wavelens::server {

struct ExportedPage {
  std::string html;
  std::vector<std::string> notes;  // what was thinned or turned off; the page says so too
};

// The viewer with its answers, in one file that needs no server.
ExportedPage export_page(const Snapshot& snapshot);

}  // namespace wavelens::server
