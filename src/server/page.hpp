// The viewer's page, which is built from viewer/.
#pragma once

#include <string>
#include <string_view>

namespace wavelens::server {

struct PageFiles {
  std::string_view script;
  std::string_view style;
};

// Throws Error if wavelens was built without them.
PageFiles page_files();

// Both parts are HTML, and must hold no recorded text.
std::string page_html(std::string_view head, std::string_view body);

}  // namespace wavelens::server
