// The server of the HTTP rows, through Beast. server.go is its twin, with the same answer and the
// same three timeouts.  Usage: bench_http PROCESSORS [CERTIFICATE_AND_KEY.pem]
#include <sinew/asio.hpp>
// Boost's headers follow, as Boost 1.74's need the <utility> that sinew/asio.hpp includes.
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <cstdio>
#include <sinew/server.hpp>
#include <sinew/sinew.hpp>

namespace ssl = boost::asio::ssl;
namespace beast = boost::beast;
namespace http = beast::http;
using namespace std::chrono_literals;

namespace {

template <class Stream>
void answer_requests(sinew::Connection& connection, Stream& stream) {
  beast::flat_buffer buffer;
  beast::error_code error;
  const auto read_ahead = [&] { buffer.commit(stream.read_some(buffer.prepare(1024), error)); };
  while (buffer.size() > 0 || (connection.idle(1min, read_ahead) && !error)) {
    http::request<http::string_body> request;
    if (!sinew::with_timeout(10s, [&] { http::read(stream, buffer, request, error); }) || error) {
      return;
    }
    http::response<http::string_body> response(http::status::ok, request.version(), "hello\n");
    response.set(http::field::content_type, "text/plain");
    response.keep_alive(request.keep_alive() && !connection.is_draining());
    response.prepare_payload();
    if (!sinew::with_timeout(10s, [&] { http::write(stream, response, error); }) || error ||
        !response.keep_alive()) {
      return;
    }
  }
}

void serve(sinew::Connection& connection, ssl::context* tls) {
  sinew::asio::Stream plain(std::move(connection.socket));
  if (tls == nullptr) return answer_requests(connection, plain);
  ssl::stream<sinew::asio::Stream&> secure(plain, *tls);
  beast::error_code error;
  // NOLINTNEXTLINE(bugprone-unused-return-value): a copy of `error`
  if (sinew::with_timeout(10s, [&] { secure.handshake(secure.server, error); }) && !error) {
    answer_requests(connection, secure);
  }
}

}  // namespace

int main(int argc, char** argv) {
  ssl::context tls(ssl::context::tls_server);
  const bool has_tls = argc > 2;
  if (has_tls) {
    tls.use_certificate_chain_file(argv[2]);
    tls.use_private_key_file(argv[2], ssl::context::pem);
    // Go's choices, which cannot be changed there.
    SSL_CTX_set_ciphersuites(tls.native_handle(), "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(tls.native_handle(), 1);
  }
  sinew::run({.processors = std::stoul(argv[1])}, [&] {
    const sinew::Server server(
        sinew::Listener(sinew::Address::loopback()),
        [&](sinew::Connection& connection) { serve(connection, has_tls ? &tls : nullptr); });
    std::printf("%s\n", server.listener().address().to_string().c_str());
    std::fflush(stdout);
    sinew::wait_any({});
  });
}
