// All that passes between the command and libwavelens_http.so.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace wavelens::server {

struct HttpRequest {
  std::string target;  // the path and query, as they were sent
  std::string host;
  std::string origin;
  std::string body;
  std::string job;  // the page's name for this request, by which it can take it back
  bool accepts_gzip = false;
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

struct HttpService {
  int port = 0;  // 0 for any
  std::function<void(int port)> on_listening;
  std::function<HttpResponse(const HttpRequest&)> respond;  // on several threads at once
};

// Serves on 127.0.0.1 for good, or returns the errno of why it cannot.
extern "C" int wavelens_serve_http(const HttpService& service);

}  // namespace wavelens::server
