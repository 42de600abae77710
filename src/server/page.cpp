#include "server/page.hpp"

#include <fmt/core.h>

#include "base/error.hpp"

extern "C" const char wavelens_page_script[];
extern "C" const char wavelens_page_style[];

namespace wavelens::server {

PageFiles page_files() {
#ifdef WAVELENS_HAS_PAGE
  return {wavelens_page_script, wavelens_page_style};
#else
  throw Error("this wavelens was built without its viewer",
              "Run 'npm ci --omit=dev' in viewer/, and configure and build again.");
#endif
}

std::string page_html(std::string_view head, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wavelens</title>
<link rel="icon" href="data:,">
{}
</head>
<body>
<div id="app"></div>
<noscript>The viewer needs JavaScript.</noscript>
{}
</body>
</html>
)",
                     head, body);
}

}  // namespace wavelens::server
