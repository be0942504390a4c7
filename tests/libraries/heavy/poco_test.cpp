// Poco's HTTP client, which reports each failure by an exception.
#include <Poco/Net/HTTPClientSession.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"

namespace sinew::test {
namespace {

namespace net = ::Poco::Net;

class Poco final : public Library {
  /// The server answers once all workers have asked.
  std::string work(int worker) override {
    const std::string body =
        fetch("/gather/" + std::to_string(worker_count()), std::chrono::minutes(10));
    require(body == "hello\n", body);
    return body + token_of(worker);
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [this, limit] { return fetch("/sleep/3600000", limit); };
  }

  std::string timeout_text() const override { return "Timeout"; }

  std::string fetch(const std::string& path, std::chrono::microseconds limit) const {
    net::HTTPClientSession session("127.0.0.1", static_cast<std::uint16_t>(server_.port()));
    session.setTimeout(limit.count());
    net::HTTPRequest request(net::HTTPRequest::HTTP_GET, path, net::HTTPRequest::HTTP_1_1);
    session.sendRequest(request);
    net::HTTPResponse response;
    return {std::istreambuf_iterator(session.receiveResponse(response)), {}};
  }

  Server server_{{HTTP_SERVER, "PORT"}};
};

LIBRARY_TESTS(Poco)

}  // namespace
}  // namespace sinew::test
