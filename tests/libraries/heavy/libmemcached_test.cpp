// Large values to and from memcached, and requests to a listener that never answers.
#include <libmemcached/memcached.h>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"

namespace sinew::test {
namespace {

class Libmemcached final : public Library {
 public:
  Libmemcached() { listen(silent_, SOMAXCONN); }

 private:
  using Client = std::shared_ptr<memcached_st>;

  std::string work(int worker) override {
    const Client client = open(server_.port(), std::chrono::minutes(10));
    const std::string key = token_of(worker);
    const std::string value = key + std::string(20'000, '.');
    const memcached_return_t code =
        memcached_set(client.get(), key.data(), key.size(), value.data(), value.size(), 0, 0);
    require(code == MEMCACHED_SUCCESS, memcached_strerror(client.get(), code));
    return get(client, key);
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [client = open(silent_.address.port(), limit)] { return get(client, "nothing"); };
  }

  std::string timeout_text() const override {
    return memcached_strerror(nullptr, MEMCACHED_TIMEOUT);
  }

  static Client open(int port, std::chrono::milliseconds limit) {
    Client client = own(memcached_create(nullptr), memcached_free);
    for (const auto timeout :
         {MEMCACHED_BEHAVIOR_POLL_TIMEOUT, MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT}) {
      memcached_behavior_set(client.get(), timeout, static_cast<std::uint64_t>(limit.count()));
    }
    memcached_server_add(client.get(), "127.0.0.1", static_cast<in_port_t>(port));
    return client;
  }

  /// The value, or else the error.
  static std::string get(const Client& client, const std::string& key) {
    std::size_t size = 0;
    memcached_return_t code = MEMCACHED_SUCCESS;
    const std::unique_ptr<char, decltype(&std::free)> value(
        memcached_get(client.get(), key.data(), key.size(), &size, nullptr, &code), std::free);
    return value ? std::string(value.get(), size) : memcached_strerror(client.get(), code);
  }

  Bound silent_;
  Server server_{without_root({"memcached", "--listen=127.0.0.1", "--port", "PORT", "--udp-port=0",
                               "--conn-limit=4096", "--listen-backlog=4096"})};
};

LIBRARY_TESTS(Libmemcached)

}  // namespace
}  // namespace sinew::test
