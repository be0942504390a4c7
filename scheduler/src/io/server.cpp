// Server and Connection. <sinew/server.hpp> gives the invariants.
#include <cstdio>
#include <sinew/server.hpp>

namespace sinew {
namespace {

void print_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sinew: a connection failed: %s\n", error.what());
  } catch (...) {
    std::fputs("sinew: a connection failed with an error that is no std::exception\n", stderr);
  }
}

}  // namespace

Connection::Connection(Server& server, Socket accepted) noexcept
    : socket(std::move(accepted)), server_(server) {
  const Locked locked(server_.lock_);
  server_.open_.push_back(*this);
  ++server_.open_count_;
}

Connection::~Connection() {
  const Locked locked(server_.lock_);
  unlink();
  --server_.open_count_;
}

Connection::IdleBlock::IdleBlock(Connection& owner) : connection(owner) {
  auto* const block = static_cast<detail::Deadline*>(detail::current_waiter().frames);
  Wakeups wakeups;
  const Locked locked(connection.lock_);
  if (connection.idle_ != nullptr) detail::misuse("this Connection is idle already");
  connection.idle_ = block;
  if (connection.is_draining()) block->expire(wakeups);
}

Connection::IdleBlock::~IdleBlock() {
  const Locked locked(connection.lock_);
  connection.idle_ = nullptr;
}

Server::Server(ServerOptions options, Listener listener, std::function<void(Connection&)> handler)
    : listener_(std::move(listener)),
      handler_(std::move(handler)),
      handlers_({.on_error = options.on_error ? std::move(options.on_error) : print_failure,
                 .limit = options.limit}) {
  acceptor_.go({.name = "acceptor", .daemon = options.task.daemon},
               [this, task = options.task, name = std::string(options.task.name)]() mutable {
                 task.name = name;
                 accept_all(task);
               });
}

Server::~Server() noexcept(false) {
  listener_.close();
  acceptor_.cancel();
  handlers_.cancel();
}

void Server::accept_all(const TaskOptions& options) {
  const auto serve = [this](Socket socket) {
    Connection connection(*this, std::move(socket));
    handler_(connection);
  };
  while (true) {
    Listener::Accepting accepting(listener_);
    detail::await_completion(accepting);
    if (accepting.error() && !listener_.is_open()) return;
    handlers_.go(options, serve, accepting.result());
  }
}

void Server::end_idle_waits() noexcept {
  Wakeups wakeups;
  const Locked listed(lock_);
  for (Connection* each = open_.first(); each != nullptr; each = open_.after(*each)) {
    const Locked locked(each->lock_);
    if (each->idle_ != nullptr) each->idle_->expire(wakeups);
  }
}

std::size_t Server::drain(AnyDuration grace) {
  listener_.close();
  draining_ = true;
  end_idle_waits();
  with_timeout(grace, [this] {
    wait(acceptor_.joining());
    wait(handlers_.joining());
  });
  const std::size_t left = connections();
  acceptor_.cancel();
  handlers_.cancel();
  acceptor_.join();
  handlers_.join();
  return left;
}

std::size_t Server::connections() const noexcept {
  const Locked locked(lock_);
  return open_count_;
}

}  // namespace sinew
