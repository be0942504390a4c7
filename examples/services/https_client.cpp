// Fetches one page, after checking that the server's certificate is trusted and is for that host.
// Usage: https_client HOST PORT PATH [TRUSTED_CERTIFICATES.pem]
#include <iostream>
#include <sinew/main.hpp>

#include "common.hpp"

using namespace std::chrono_literals;

namespace {

Response fetch(ssl::context& context, const std::string& host, std::uint16_t port,
               const std::string& path) {
  Tls tls(sinew::asio::Stream(sinew::Socket::connect(host, port)), context);
  tls.set_verify_mode(ssl::verify_peer);
  tls.set_verify_callback(ssl::host_name_verification(host));
  SSL_set_tlsext_host_name(tls.native_handle(), host.c_str());
  tls.handshake(Tls::client);

  Request request(http::verb::get, path, 11);
  const bool is_ipv6 = host.find(':') != std::string::npos;
  request.set(http::field::host, (is_ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port));
  http::write(tls, request);
  beast::flat_buffer buffer;
  Response response;
  http::read(tls, buffer, response);
  return response;
}

}  // namespace

int taskmain(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    throw std::invalid_argument("usage: https_client HOST PORT PATH [TRUSTED_CERTIFICATES.pem]");
  }
  const std::string path = argv[3];
  if (!path.starts_with('/') ||
      std::ranges::any_of(path, [](unsigned char c) { return c <= ' '; })) {
    throw std::invalid_argument("the path must begin with / and have no spaces or line breaks");
  }
  ssl::context context(ssl::context::tls_client);
  argc == 5 ? context.load_verify_file(argv[4]) : context.set_default_verify_paths();

  const auto response =
      sinew::with_timeout(30s, [&] { return fetch(context, argv[1], number_from(argv[2]), path); });
  if (!response) throw std::runtime_error("there was no answer in 30 seconds");
  std::cout << response->body();
  return response->result() == http::status::ok ? 0 : 1;
}
