#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavelens::cli {

struct ConfigLine {
  std::string section;               // empty before the first [section]
  std::string name;                  // empty in the line that opens a section
  std::optional<std::string> value;  // none after a name that stands alone
  std::string place;                 // "my.conf, line 3"
};

// The lines that say something. Names and sections are in lower case, with "-" for "_". Throws UsageError.
std::vector<ConfigLine> read_config_file(const std::string& path);

// Empty if the user has none.
std::string default_config_file();

}  // namespace wavelens::cli
