#include "cli/hints.hpp"

#include <cctype>

namespace wavelens::cli {
std::string plain_name(std::string_view text) {
  std::string name(text);
  for (char& c : name) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

std::string choose_from(std::string_view typed, const std::vector<std::string>& names) {
  std::string text = did_you_mean(typed, names) + "Choose from:";
  for (const std::string& name : names) text += " " + name + (&name == &names.back() ? "." : ",");
  return text;
}

}  // namespace wavelens::cli
