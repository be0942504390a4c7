// Passes each connection to a loopback port on to a server.
// Usage: tcp_proxy PORT SERVER_HOST SERVER_PORT
#include <array>
#include <cstdio>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

using namespace std::chrono_literals;

namespace {

void copy(const sinew::Socket& from, const sinew::Socket& to) {
  std::array<char, 64 << 10> buffer;
  while (const std::size_t count = from.read(buffer)) to.write({buffer.data(), count});
  to.shutdown_write();
}

void relay(const sinew::Socket& client, const std::string& host, std::uint16_t port) {
  const auto server = sinew::with_timeout(10s, [&] { return sinew::Socket::connect(host, port); });
  if (!server) throw std::runtime_error(host + " does not answer");
  sinew::Scope both_ways;  // an error in either direction ends the other
  both_ways.go([&] { copy(client, *server); });
  copy(*server, client);
}

void complain(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

std::uint16_t port_from(const std::string& text) {
  const bool is_number = text.size() - 1 < 5 && text.find_first_not_of("0123456789") == text.npos;
  if (!is_number || std::stoi(text) > 65535) throw std::invalid_argument(text + " is not a port");
  return static_cast<std::uint16_t>(std::stoi(text));
}

}  // namespace

int taskmain(int argc, char** argv) {
  if (argc != 4) throw std::invalid_argument("usage: tcp_proxy PORT SERVER_HOST SERVER_PORT");
  const std::string host = argv[2];
  const std::uint16_t port = port_from(argv[3]);

  const sinew::Listener listener(sinew::Address::loopback(port_from(argv[1])));
  std::printf("listening on %s\n", listener.address().to_string().c_str());
  std::fflush(stdout);

  sinew::Scope connections({.on_error = complain});
  while (true) connections.go(relay, listener.accept(), host, port);
}
