#include <httplib.h>

#include "server/http/http.hpp"

namespace wavelens::server {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr size_t kThreads = 32;  // a browser keeps six connections, and each holds one
constexpr size_t kLargestRequest = size_t{4} << 20;

void respond(const HttpService& service, const httplib::Request& request, httplib::Response& response) {
  HttpResponse answer =
      service.respond({request.target, request.get_header_value("Host"), request.get_header_value("Origin"),
                       request.body, request.get_header_value("Wavelens-Job"),
                       request.get_header_value("Accept-Encoding").find("gzip") != std::string::npos});
  response.status = answer.status;
  for (const auto& [name, value] : answer.headers) response.set_header(name, value);
  // Given a plain body, the library would compress it with Brotli at its slowest.
  const auto body = std::make_shared<std::string>(std::move(answer.body));
  response.set_content_provider(body->size(), answer.type,
                                [body](size_t offset, size_t length, httplib::DataSink& sink) {
                                  return offset <= body->size() && length <= body->size() - offset &&
                                         sink.write(body->data() + offset, length);
                                });
}

}  // namespace

extern "C" int wavelens_serve_http(const HttpService& service) {
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // The default is SO_REUSEPORT, under which two viewers would share one port.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(SIZE_MAX);
  server.set_payload_max_length(kLargestRequest);
  const auto handler = [&](const httplib::Request& request, httplib::Response& response) {
    respond(service, request, response);
  };
  server.Get(".*", handler);
  server.Post(".*", handler);

  int port = service.port;
  if (port == 0) {
    port = server.bind_to_any_port(kLoopback);
  } else if (!server.bind_to_port(kLoopback, port)) {
    port = -1;
  }
  if (port < 0) return errno;
  service.on_listening(port);
  server.listen_after_bind();
  return errno;
}

}  // namespace wavelens::server
