// Requests over TCP to a socket that a plain thread serves. ZeroMQ aborts if poll() fails.
#include <zmq.h>

#include <array>
#include <thread>

#include "libraries/harness.hpp"

namespace sinew::test {
namespace {

class ZeroMq final : public Library {
 public:
  ZeroMq() {
    zmq_ctx_set(context_.get(), ZMQ_MAX_SOCKETS, 8 * worker_count());
    const Socket router = open(ZMQ_ROUTER);
    set(router, ZMQ_BACKLOG, worker_count());
    require(zmq_bind(router.get(), "tcp://127.0.0.1:*") == 0, "cannot listen");
    std::size_t size = endpoint_.size();
    zmq_getsockopt(router.get(), ZMQ_LAST_ENDPOINT, endpoint_.data(), &size);
    echo_ = std::jthread([router] { zmq_proxy(router.get(), router.get(), nullptr); });
  }
  ~ZeroMq() override { zmq_ctx_shutdown(context_.get()); }

 private:
  using Socket = std::shared_ptr<void>;

  std::string work(int worker) override {
    const Socket socket = connect(ZMQ_REQ);
    std::string text = token_of(worker);
    for (int i = 0; i < 5; ++i) {
      zmq_send(socket.get(), text.data(), text.size(), 0);
      text = receive(socket) + ".";
    }
    return text;
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    const Socket socket = connect(ZMQ_DEALER);
    set(socket, ZMQ_RCVTIMEO, static_cast<int>(limit.count()));
    return [socket] { return receive(socket); };
  }

  std::string timeout_text() const override { return zmq_strerror(EAGAIN); }
  bool obeys_cancellation() const override { return false; }

  static void set(const Socket& socket, int option, int value) {
    zmq_setsockopt(socket.get(), option, &value, sizeof value);
  }

  Socket open(int type) const {
    Socket socket = own(zmq_socket(context_.get(), type), zmq_close);
    set(socket, ZMQ_LINGER, 0);
    return socket;
  }

  Socket connect(int type) const {
    Socket socket = open(type);
    require(zmq_connect(socket.get(), endpoint_.data()) == 0, "cannot connect");
    return socket;
  }

  /// A message, or else the error.
  static std::string receive(const Socket& socket) {
    std::array<char, 64> text{};
    const int size = zmq_recv(socket.get(), text.data(), text.size() - 1, 0);
    return size >= 0 ? text.data() : zmq_strerror(zmq_errno());
  }

  std::shared_ptr<void> context_ = own(zmq_ctx_new(), zmq_ctx_term);
  std::array<char, 64> endpoint_{};
  std::jthread echo_;
};

LIBRARY_TESTS(ZeroMq)

}  // namespace
}  // namespace sinew::test
