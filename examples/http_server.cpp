// A small HTTP/1.1 server, with one task for each connection.  Usage: http_server [PORT]
//
//   GET /           says hello
//   GET /sleep/250  answers after 250 ms
//   GET /gather/10  answers once 10 such requests are waiting
#include <sys/resource.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <mutex>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

using namespace std::chrono_literals;

namespace {

constexpr int kMaxHeaders = 100;

struct Request {
  std::string path;
  bool is_last = false;
  bool is_understood = false;
};

bool begins(std::string_view line, std::string_view word) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(line.substr(0, word.size()), word, {}, lower, lower);
}

/// Nothing if the client has closed the connection.
std::optional<Request> read_request(sinew::BufferedReader& reader) {
  std::optional<std::string_view> line = reader.read_line();
  if (!line) return std::nullopt;
  if (!line->starts_with("GET /")) return Request{};
  Request request{.path = std::string(line->substr(4, line->find(' ', 4) - 4)),
                  .is_last = !line->ends_with(" HTTP/1.1")};
  for (int count = 0; count <= kMaxHeaders && (line = reader.read_line()); ++count) {
    if (begins(*line, "Content-Length:") || begins(*line, "Transfer-Encoding:")) break;
    if (begins(*line, "Connection: close")) request.is_last = true;
    if ((request.is_understood = line->empty())) break;
  }
  return request;
}

template <class Number>
std::optional<Number> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  Number number{};
  const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

void gather(unsigned wanted) {
  static sinew::Mutex mutex;
  static sinew::ConditionVariable gathered;
  static unsigned waiting = 0;
  static unsigned round = 0;

  std::unique_lock lock(mutex);
  if (++waiting < wanted) return gathered.wait(lock, [own = round] { return round != own; });
  waiting = 0;
  ++round;
  gathered.notify_all();
}

std::string response(std::string_view status, std::string_view body) {
  std::string text;
  text.reserve(128 + body.size());
  text.append("HTTP/1.1 ")
      .append(status)
      .append("\r\nContent-Type: text/plain\r\nContent-Length: ");
  return std::move(text.append(std::to_string(body.size())).append("\r\n\r\n").append(body));
}

std::string answer(const Request& request) {
  if (!request.is_understood) return response("400 Bad Request", "only GET, with no body\n");
  if (const auto milliseconds = number_after<unsigned>("/sleep/", request.path)) {
    sinew::sleep_for(std::chrono::milliseconds(*milliseconds));
  } else if (const auto count = number_after<unsigned>("/gather/", request.path)) {
    gather(*count);
  } else if (request.path != "/") {
    return response("404 Not Found", "no such page\n");
  }
  return response("200 OK", "hello\n");
}

void serve(const sinew::Socket& client) {
  sinew::BufferedReader reader(client, 8 << 10);
  // Returns whether the connection is to stay open.
  const auto exchange = [&] {
    const std::optional<Request> request = read_request(reader);
    if (request) client.write(answer(*request));
    return request && request->is_understood && !request->is_last;
  };
  while (sinew::with_timeout(1min, exchange).value_or(false)) {
  }
}

void allow_many_connections() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

}  // namespace

int taskmain(int argc, char** argv) {
  const auto port = number_after<std::uint16_t>("", argc > 1 ? argv[1] : "8080");
  if (!port) throw std::invalid_argument("the port must be a number from 0 to 65535");
  allow_many_connections();

  const sinew::Listener listener(sinew::Address::loopback(*port));
  std::printf("listening on %s\n", listener.address().to_string().c_str());
  std::fflush(stdout);

  // A connection that fails, as when its client vanishes, troubles no other.
  sinew::Scope connections({.on_error = [](const std::exception_ptr&) {}});
  while (true) connections.go(serve, listener.accept());
}
