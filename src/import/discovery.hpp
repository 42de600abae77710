// Which files a user's operands stand for, and who reads each.
#pragma once

#include <string>
#include <vector>

#include "import/readers.hpp"

namespace wavelens::importers {

constexpr size_t kMostFolderDepth = 8;
constexpr size_t kMostFilesLookedAt = 200'000;

struct Group {
  const Reader* reader = nullptr;
  std::vector<Input> inputs;
};

struct Found {
  std::vector<Group> groups;        // in the order of all_readers(), and never none
  std::vector<Group> skipped;       // other forms of the same run, in the same folders
  std::vector<std::string> stumps;  // named like the files beside them, but too short to be recognised
};

// Throws Error, with the known formats, for a file or a whole folder that no reader knows.
Found find_inputs(const std::vector<std::string>& paths);

// "a.json (Chrome trace JSON); 12 files (rocprof CSV)"
std::string describe(const std::vector<Group>& groups);

}  // namespace wavelens::importers
