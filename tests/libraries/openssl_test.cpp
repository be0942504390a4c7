// Blocking TLS connections to Redis. OpenSSL keeps a queue of errors for each thread, and judges
// each call by it.
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"
#include "support/folder.hpp"

namespace sinew::test {
namespace {

class OpenSsl final : public Library {
 public:
  /// OpenSSL fills a cache in the trusted certificate at its first use, and publishes that by an
  /// atomic flag which ThreadSanitizer cannot see. So the first use is made before there are
  /// threads.
  OpenSsl() {
    Connection first;
    require(shake_hands(first, "localhost"), "no handshake");
  }

 private:
  struct Connection {
    Raw socket{::socket(AF_INET, SOCK_STREAM, 0)};
    std::shared_ptr<SSL> tls;
  };

  /// Every other worker expects another host, and so fails while the rest are talking.
  std::string work(int worker) override {
    Connection connection;
    if (!shake_hands(connection, worker % 2 == 0 ? "localhost" : "elsewhere")) {
      usleep(1000);
      return errors() + token_of(worker);
    }
    require(worker % 2 == 0, "the wrong host was accepted");
    return ask(connection, "ECHO " + token_of(worker));
  }

  /// Every other worker leaves an error in its queue meanwhile.
  Wait prepare_wait(int worker, std::chrono::milliseconds limit) override {
    const auto connection = std::make_shared<Connection>();
    require(shake_hands(*connection, "localhost"), "no handshake");
    const timeval timeout = timeval_of(limit);
    setsockopt(connection->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    return [connection, worker] {
      std::string answer = ask(*connection, "BLPOP nothing 0");
      if (worker % 2 == 1) SSL_set_cipher_list(connection->tls.get(), "no such cipher");
      return answer;
    };
  }

  std::string timeout_text() const override {
    return "failure " + std::to_string(SSL_ERROR_WANT_READ) + ".";
  }

  bool shake_hands(Connection& connection, const char* host) const {
    const Address& address = server_.address();
    require(connect(connection.socket, address.data(), address.size()) == 0, "cannot connect");
    connection.tls = own(SSL_new(context_.get()), SSL_free);
    SSL_set_fd(connection.tls.get(), connection.socket);
    SSL_set1_host(connection.tls.get(), host);
    ERR_clear_error();
    return SSL_connect(connection.tls.get()) == 1;
  }

  /// Empties the caller's queue of errors.
  static std::string errors() {
    std::string text;
    while (const unsigned long code = ERR_get_error()) text += std::to_string(code) + " ";
    return text;
  }

  static std::string ask(const Connection& connection, std::string command) {
    SSL* const tls = connection.tls.get();
    command += "\r\n";
    std::array<char, 64> answer{};
    ERR_clear_error();
    int result = SSL_write(tls, command.data(), static_cast<int>(command.size()));
    if (result > 0) result = SSL_read(tls, answer.data(), answer.size() - 1);
    if (result > 0) return answer.data() + errors();
    const int kind = SSL_get_error(tls, result);
    return "failure " + std::to_string(kind) + "." + errors();
  }

  /// Makes a self-signed certificate, and gives the command of a server that uses it.
  std::vector<std::string> prepare_server() const {
    const std::string key = folder_ / "key";
    const std::string certificate = folder_ / "certificate";
    const ChildResult made =
        run_child({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                   "/CN=localhost", "-keyout", key, "-out", certificate});
    require(made.status == 0, made.err);
    require(SSL_CTX_load_verify_locations(context_.get(), certificate.c_str(), nullptr) == 1,
            "cannot load the certificate");
    SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
    return redis_command({"--port", "0", "--tls-port", "PORT", "--tls-auth-clients", "no",
                          "--tls-key-file", key, "--tls-cert-file", certificate});
  }

  Folder folder_;
  std::shared_ptr<SSL_CTX> context_ = own(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  Server server_{prepare_server()};
};

LIBRARY_TESTS(OpenSsl)

}  // namespace
}  // namespace sinew::test
