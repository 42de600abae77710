// Other tools' files become a recording, so that nothing after this knows a format.
#pragma once

#include <string>
#include <vector>

namespace wavelens::importers {

struct Imported {
  std::string recording;           // in the cache, where it stays for as long as the files do not change
  std::vector<std::string> files;  // that it was made from
  std::vector<std::string> notes;  // for the user
};

// Takes files and folders. Throws Error if one is unknown or unreadable, or if together they hold nothing.
Imported import_files(const std::vector<std::string>& paths);

}  // namespace wavelens::importers
