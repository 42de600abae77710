#include "server/site.hpp"

#include <sys/random.h>

#include <cerrno>

#include "base/text.hpp"
#include "server/gzip.hpp"

namespace wavelens::server {
namespace {

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
constexpr const char* kPlainText = "text/plain; charset=utf-8";

std::string random_token() {
  std::string bytes(16, '\0');
  if (getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw system_error("cannot get random bytes for the viewer's token", errno);
  return to_hex(bytes);
}

// Takes the same time wherever they differ.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= text[i] ^ secret[i];
  return difference == 0;
}

// Any other name could be a web site's that now resolves to this machine. A tunnel may have any port.
bool is_loopback(std::string_view host) {
  const size_t colon = host.rfind(':');
  if (colon != std::string_view::npos &&
      host.find_first_not_of("0123456789", colon + 1) == std::string_view::npos)
    host = host.substr(0, colon);
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

HttpResponse refusal(int status, std::string text) {
  return {status, kPlainText, std::move(text) + "\n"};
}

}  // namespace

Site::Site(Desk& desk) : desk_(desk), files_(page_files()), token_(random_token()), ticket_(random_token()) {}

HttpResponse Site::respond(const HttpRequest& request) {
  constexpr size_t kWorthPacking = 16 << 10;
  HttpResponse response = route(request);
  response.headers.insert(response.headers.end(), {{"Content-Security-Policy", kPolicy},
                                                   {"Cross-Origin-Resource-Policy", "same-origin"},
                                                   {"X-Content-Type-Options", "nosniff"},
                                                   {"Referrer-Policy", "same-origin"},
                                                   {"Cache-Control", "no-store"}});
  if (request.accepts_gzip && response.body.size() >= kWorthPacking) {
    response.body = gzip(response.body, 1);
    response.headers.emplace_back("Content-Encoding", "gzip");
  }
  return response;
}

HttpResponse Site::route(const HttpRequest& request) {
  if (!is_loopback(request.host) || (!request.origin.empty() && request.origin != "http://" + request.host))
    return refusal(403,
                   "wavelens answers only to the name localhost. From another machine, use an SSH tunnel.");
  const std::string page = page_path();
  const std::string target = request.target + (request.target.size() + 1 == page.size() ? "/" : "");
  const bool has_token = starts_with_secret(target, page);
  if ((has_token && target != request.target) ||
      (starts_with_secret(target, ticket_path()) && !is_ticket_used_.exchange(true)))
    return {303, kPlainText, "\n", {{"Location", page}}};
  if (!has_token)
    return refusal(
        403, "This address lacks the right token. Open the whole address that 'wavelens view' printed.");

  const std::string_view rest = std::string_view(target).substr(page.size());
  if (rest.empty() || rest.starts_with('?')) {
    return {200, "text/html; charset=utf-8",
            page_html(R"(<link rel="stylesheet" href="main.css">)", R"(<script src="main.js"></script>)")};
  }
  if (rest == "main.js") return {200, "text/javascript; charset=utf-8", std::string(files_.script)};
  if (rest == "main.css") return {200, "text/css; charset=utf-8", std::string(files_.style)};
  if (rest.starts_with("api/")) return {200, "application/json", call(rest.substr(4), request)};
  return refusal(404, "There is no such page.");
}

std::string Site::call(std::string_view name, const HttpRequest& request) {
  if (name == "ask") {
    Json json;
    json.array([&] {
      for (const std::string_view line : split(request.body, '\n'))
        json.raw(desk_.answer(Question::parse(line), request.job));
    });
    return json.take();
  }
  try {
    if (name == "cancel") {
      desk_.cancel(request.body);
    } else if (name == "reopen") {
      desk_.open();
    } else if (name != "status") {
      return desk_.answer(Question::parse(name), request.job);
    }
    return desk_.status();
  } catch (const Error& error) {
    return error_json(error.what(), error.remedy());
  }
}

}  // namespace wavelens::server
