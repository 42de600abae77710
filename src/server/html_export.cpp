#include "server/html_export.hpp"

#include <fmt/core.h>

#include "server/page.hpp"
#include "server/questions/diff.hpp"
#include "server/questions/embed.hpp"
#include "server/timeline/embed.hpp"

namespace wavelens::server {
namespace {

// Before compression. A browser holds all of it as one string.
constexpr size_t kProfileBytes = size_t{64} << 20;
constexpr size_t kTimelineBytes = size_t{48} << 20;

// The page can load nothing and send nothing.
constexpr std::string_view kPolicy =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

// Inside a script, "<!--" changes how HTML finds its end. The bundler sees to "</script".
std::string inline_script(std::string_view script) {
  std::string text(script);
  for (size_t at = 0; (at = text.find("<!--", at)) != std::string::npos;) text.replace(at, 1, "\\x3c");
  return text;
}

}  // namespace

ExportedPage export_page(const Snapshot& snapshot) {
  const PageFiles files = page_files();
  Embedding embedding(snapshot);
  embed_profiles(snapshot, embedding, kProfileBytes);
  embed_diff(snapshot, embedding);
  embed_timeline(snapshot, embedding, kTimelineBytes);
  const std::string head = fmt::format(
      R"(<meta http-equiv="Content-Security-Policy" content="{}"><style>{}</style>)", kPolicy, files.style);
  const std::string body =
      fmt::format(R"(<script id="answers" type="text/plain">{}</script><script>{}</script>)",
                  embedding.pack(), inline_script(files.script));
  return {page_html(head, body), embedding.notes()};
}

}  // namespace wavelens::server
