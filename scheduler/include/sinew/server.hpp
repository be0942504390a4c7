// Serving each connection in a task of its own, and stopping without dropping a request.
// docs/cpp/services.md is the guide.
//
// A connection is *idle* while its task is inside Connection::idle(). Draining first sets
// `draining_`, and then takes each connection's lock to end its idle block. A connection enters
// that block under its own lock and then reads `draining_`, so one of the two always sees the
// other. A request therefore writes nothing that other connections share.
#pragma once

#include <atomic>
#include <functional>
#include <sinew/cancel.hpp>
#include <sinew/scope.hpp>
#include <sinew/socket.hpp>

namespace sinew {

class Server;

/// What a Server's handler is given. It lasts until the handler returns.
class Connection : public detail::Link<Server> {
 public:
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Whether the server wants the connection to end after the present request.
  [[nodiscard]] bool is_draining() const noexcept;

  /// with_timeout() for the wait between two requests: `fn` is also cancelled as soon as the server
  /// drains. Throws UsageError if the connection is idle already.
  template <std::invocable Fn>
  auto idle(AnyDuration limit, Fn&& fn) {
    return with_timeout(limit, [&]() -> decltype(auto) {
      const IdleBlock block(*this);
      return std::forward<Fn>(fn)();
    });
  }

  /// The handler may move from it.
  Socket socket;

 private:
  friend Server;

  /// Lets draining expire the timed block that the caller has just entered.
  struct IdleBlock {
    explicit IdleBlock(Connection& owner);
    IdleBlock(const IdleBlock&) = delete;
    IdleBlock& operator=(const IdleBlock&) = delete;
    ~IdleBlock();

    Connection& connection;
  };

  Connection(Server& server, Socket accepted) noexcept;
  ~Connection();

  Server& server_;
  Lock lock_;
  /// The timed block of idle(), or null.
  detail::Deadline* idle_ SINEW_GUARDED_BY(lock_) = nullptr;
};

struct ServerOptions {
  /// Is called on a connection's task with the error that has left its handler. By default that is
  /// printed. The other connections go on, unless this throws.
  std::function<void(std::exception_ptr)> on_error{};
  /// How many connections are served at once. Later ones wait for their turn.
  std::size_t limit = std::numeric_limits<std::size_t>::max();
  /// For each connection's task.
  TaskOptions task{};
};

/// Accepts connections from its construction until it is drained or destroyed. As with a Scope, no
/// handler outlives it, so handlers may refer to whatever was declared before it.
class Server {
 public:
  /// `handler` is called with a Connection&, by many tasks at once.
  template <class Handler>
  Server(Listener listener, Handler handler, ServerOptions options = {})
      : Server(std::move(options), std::move(listener), std::move(handler)) {
    static_assert(std::is_void_v<std::invoke_result_t<Handler&, Connection&>>,
                  "a Server's handler must return void: the connection ends when it returns");
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Cancels the connections that are left, and waits for them.
  ~Server() noexcept(false);

  /// Closes the listener, ends the idle waits, and gives the handlers `grace` in which to return.
  /// It then cancels the rest, waits for them, and returns how many those were.
  std::size_t drain(AnyDuration grace);

  /// Closing or releasing it stops the accepting.
  [[nodiscard]] const Listener& listener() const noexcept { return listener_; }
  /// How many handlers are running.
  [[nodiscard]] std::size_t connections() const noexcept;

 private:
  friend Connection;

  Server(ServerOptions options, Listener listener, std::function<void(Connection&)> handler);
  void accept_all(const TaskOptions& options);
  void end_idle_waits() noexcept;

  const Listener listener_;
  const std::function<void(Connection&)> handler_;
  std::atomic<bool> draining_{false};
  /// It is taken before a connection's lock.
  mutable Lock lock_;
  detail::List<Connection, Server> open_ SINEW_GUARDED_BY(lock_);
  std::size_t open_count_ SINEW_GUARDED_BY(lock_) = 0;
  Scope handlers_;
  /// Apart from `handlers_`, so that its errors reach the server's owner.
  Scope acceptor_;
};

inline bool Connection::is_draining() const noexcept { return server_.draining_; }

}  // namespace sinew
