// A TCP server: it accepts connections on one port, checks them against the allow list, and runs a
// task for each client.
#pragma once

#include <sinew/hal/net/allow_list.hpp>
#include <sinew/hal/net/async_log.hpp>
#include <sinew/hal/net/framed_connection.hpp>
#include <sinew/socket.hpp>

namespace sinew::hal::net {

/// What the TCP ports of one server, or of one mailbox, share.
struct NetworkContext {
  /// Throws std::invalid_argument for a bad address in `options`.
  NetworkContext(Scheduler& its_scheduler, const NetworkOptions& options)
      : scheduler(its_scheduler),
        address(unmapped({options.listen, 0})),
        allow_list(options.allow),
        idle_timeout(options.silence),
        log(its_scheduler, options.log) {}

  /// Opens a port on `address`. Throws std::system_error.
  [[nodiscard]] Listener listen(std::uint16_t port) const {
    return Listener({address.host(), port});
  }

  /// Makes a connection that draws on the shared budgets.
  [[nodiscard]] FramedConnection connection(Socket socket, std::size_t frame_limit) {
    return {scheduler, budgets, std::move(socket), frame_limit, idle_timeout};
  }

  Scheduler& scheduler;
  /// The local address to listen on, without a port.
  const Address address;
  const AllowList allow_list;
  /// A connection that brings no byte for this long is closed.
  const Duration idle_timeout;
  ConnectionBudgets budgets;
  AsyncLog log;
};

/// Serves from its construction to its destruction, which cancels the clients' tasks.
class TcpServer {
 public:
  struct Service {
    /// Names the port in the log, and its tasks in dumps.
    std::string name;
    /// Past this many, a new client replaces the oldest, so that idle connections can never keep
    /// out a stop command.
    std::size_t max_clients;
    int priority;
    /// Runs on a task of its own for each client. An exception that it throws is logged.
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
