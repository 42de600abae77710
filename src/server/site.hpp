#pragma once

#include <atomic>
#include <string>

#include "server/desk.hpp"
#include "server/http/http.hpp"
#include "server/page.hpp"

namespace wavelens::server {

// Decides who is answered, and routes their requests. No path of a request ever names a file.
class Site {
 public:
  // Throws Error if there is no page to serve.
  explicit Site(Desk& desk);

  // It holds the token. In the path, unlike in a cookie, no server on another port gets to see that.
  std::string page_path() const { return "/" + token_ + "/"; }
  // Leads to the page, once. It is for a browser's command line, which all users of the machine can read.
  std::string ticket_path() const { return "/" + ticket_ + "/"; }

  HttpResponse respond(const HttpRequest& request);

 private:
  HttpResponse route(const HttpRequest& request);
  std::string call(std::string_view name, const HttpRequest& request);

  Desk& desk_;
  PageFiles files_;
  std::string token_;
  std::string ticket_;
  std::atomic<bool> is_ticket_used_ = false;
};

}  // namespace wavelens::server
