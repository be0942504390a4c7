// A listening port, with a task for each client that it admits.
#pragma once

#include <sinew/socket.hpp>

#include <sinew/hal/net/allow_list.hpp>
#include <sinew/hal/net/async_log.hpp>
#include <sinew/hal/net/framed_connection.hpp>

namespace sinew::hal::net {

/// What the ports of one server have in common.
struct NetworkContext {
  /// Throws std::invalid_argument.
  NetworkContext(Scheduler& its_scheduler, const NetworkOptions& options)
      : scheduler(its_scheduler),
        address(unmapped({options.listen, 0})),
        allow_list(options.allow),
        silence(options.silence),
        log(its_scheduler, options.log) {}

  /// Throws std::system_error.
  [[nodiscard]] Listener listen(std::uint16_t port) const {
    return Listener({address.host(), port});
  }

  [[nodiscard]] FramedConnection connection(Socket socket, std::size_t frame_limit) {
    return {scheduler, budgets, std::move(socket), frame_limit, silence};
  }

  Scheduler& scheduler;
  const Address address;
  const AllowList allow_list;
  const Duration silence;
  ConnectionBudgets budgets;
  AsyncLog log;
};

class TcpServer {
 public:
  struct Service {
    /// For the log, and the tasks.
    std::string name;
    /// One more client replaces the oldest, so that no crowd of idle ones can keep a stop out.
    std::size_t max_clients;
    int priority;
    /// What it throws is logged.
    std::function<void(Socket)> serve_client;
  };

  TcpServer(NetworkContext& context, Listener listener, Service service);

  [[nodiscard]] const Address& address() const noexcept { return listener_.address(); }

 private:
  void accept_all();
  void run_client(Socket socket, const Address& peer);
  void log_closed(const Address& peer, std::string_view what);

  NetworkContext& context_;
  const Listener listener_;
  const Service service_;
  BackgroundTask acceptor_;
};

}  // namespace sinew::hal::net
