#include "src/view/server.h"

#include <fmt/ranges.h>
#include <httplib.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <future>
#include <regex>

#include "core/bytes.h"
#include "src/view/page_files.h"
#include "src/view/request_recipe.h"

namespace halotile::view {
namespace {

using httplib::Request;
using httplib::Response;
using Handled = httplib::Server::HandlerResponse;
using Question = Answer (Viewer::*)(const Json&, const std::stop_token&);

constexpr const char* kHost = "127.0.0.1";
// A browser opens six connections, and each holds a thread while it is open.
constexpr size_t kConnections = 24;
constexpr std::chrono::milliseconds kPatience{5};

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  ensure(RAND_bytes(bytes.data(), bytes.size()) == 1, "the system gives random numbers");
  return fmt::format("/{:02x}/", fmt::join(bytes, ""));
}

bool begins_with_secret(const std::string& path, const std::string& token) {
  return path.size() >= token.size() && CRYPTO_memcmp(path.data(), token.data(), token.size()) == 0;
}

// Another site's script has its own Origin, or its own Host if it made its name point here. The
// port may be any, since ssh can forward another one.
bool is_from_own_page(const Request& request) {
  static const std::regex kLocal(R"((127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?)");
  const std::string host = request.get_header_value("Host");
  return std::regex_match(host, kLocal) &&
         (!request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host);
}

Answer answer_or_error(Viewer& viewer, Question question, const std::string& body,
                       const std::stop_token& stop) try {
  return (viewer.*question)(Json::parse(body), stop);
} catch (const ControlError& error) {
  return {{{"error", error.what()}, {"step", error.step}, {"name", error.name}}};
} catch (const std::exception& error) {
  return {{{"error", without_credentials(error.what())}}};
}

bool send_answer(Answer answer, httplib::DataSink& sink) {
  const Size size = answer.picture.size();
  if (size.area() > 0) answer.facts["picture"] = {size.width, size.height};
  const std::string body = as_line(answer.facts) + "\n" + answer.picture.bytes();
  const bool is_sent = sink.write(body.data(), body.size());
  if (is_sent) sink.done();
  return is_sent;
}

// The work runs beside the connection's thread, which watches for the page to hang up.
void add_question(httplib::Server& server, const std::string& path, Viewer& viewer,
                  Question question, const std::stop_token& closing) {
  server.Post(path, [=, &viewer](const Request& request, Response& response) {
    response.set_chunked_content_provider(
        "application/octet-stream",
        [=, &viewer, body = request.body](size_t /*offset*/, httplib::DataSink& sink) {
          const std::stop_source source;
          auto work = std::async(std::launch::async, answer_or_error, std::ref(viewer), question,
                                 body, source.get_token());
          while (work.wait_for(kPatience) != std::future_status::ready) {
            if (closing.stop_requested() || !sink.is_writable()) source.request_stop();
          }
          return !source.stop_requested() && send_answer(work.get(), sink);
        });
  });
}

void add_files(httplib::Server& server, const std::string& token) {
  for (const auto& [name, file] : page_files()) {
    // A provider's bytes are not compressed, which would take longer than sending them.
    server.Get(token + name, [file = file](const Request& /*request*/, Response& response) {
      response.set_content_provider(file.bytes.size(), file.type,
                                    [file](size_t offset, size_t length, httplib::DataSink& sink) {
                                      const auto part = file.bytes.substr(
                                          std::min(offset, file.bytes.size()), length);
                                      return !part.empty() && sink.write(part.data(), part.size());
                                    });
    });
  }
}

void configure(httplib::Server& server) {
  server.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
  // The library's own choice would let a second program listen on the same port.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(SIZE_MAX);
  server.set_keep_alive_timeout(1);
  server.set_payload_max_length(16_MiB);
  server.set_default_headers(
      {{"Cache-Control", "no-store"},
       {"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
}

}  // namespace

void serve(Viewer& viewer, int port, const std::stop_token& stop,
           const std::function<void(const Addresses&)>& on_listening) {
  const std::string token = random_token();
  const std::string single_use = random_token();
  std::atomic_flag is_used;
  httplib::Server server;
  configure(server);
  server.set_pre_routing_handler([&](const Request& request, Response& response) {
    const bool is_own = is_from_own_page(request);
    if (is_own && begins_with_secret(request.path, token)) return Handled::Unhandled;
    if (is_own && begins_with_secret(request.path, single_use) && !is_used.test_and_set()) {
      response.set_redirect(token);
    } else {
      response.status = 403;
      response.set_content("Open the address that halotile view printed.\n", "text/plain");
    }
    return Handled::Handled;
  });
  add_files(server, token);
  add_question(server, token + "image", viewer, &Viewer::image, stop);
  add_question(server, token + "recipe", viewer, &Viewer::recipe, stop);
  add_question(server, token + "tile", viewer, &Viewer::tile, stop);
  add_question(server, token + "pixel", viewer, &Viewer::pixel, stop);

  const int bound =
      port == 0 ? server.bind_to_any_port(kHost) : (server.bind_to_port(kHost, port) ? port : -1);
  if (bound < 0) {
    throw JobError("view: port {} cannot be used: {}; give another --port", port,
                   describe_errno(errno));
  }
  const std::string origin = fmt::format("http://{}:{}", kHost, bound);
  on_listening({origin + token, origin + single_use});

  auto listening = std::async(std::launch::async, [&] { return server.listen_after_bind(); });
  // A server that has not begun to listen ignores stop().
  bool has_stopped = false;
  while (listening.wait_for(10 * kPatience) != std::future_status::ready) {
    if (stop.stop_requested() && server.is_running() && !std::exchange(has_stopped, true))
      server.stop();
  }
}

}  // namespace halotile::view
