// The accept loop, which owns the clients' tasks and evicts the oldest when the port is full.
#include <deque>
#include <sinew/hal/net/limits.hpp>
#include <sinew/hal/net/tcp_server.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>

namespace sinew::hal::net {
namespace {

/// The client's address, or nothing if it has already disconnected.
std::optional<Address> peer_of(const Socket& socket) try {
  return unmapped(socket.peer_address());
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace

TcpServer::TcpServer(NetworkContext& context, Listener listener, Service service)
    : context_(context),
      listener_(std::move(listener)),
      service_(std::move(service)),
      acceptor_(context.scheduler, {.name = service_.name, .priority = service_.priority},
                [this] { accept_all(); }) {
  context_.log(service_.name + " on " + address().to_string());
}

void TcpServer::accept_all() {
  struct Client {
    Address peer;
    Task<> task;
  };
  Scope scope;
  std::deque<Client> clients;
  for (;; sleep_for(kPauseForProgram)) {
    Socket socket = listener_.accept();
    const std::optional<Address> peer = peer_of(socket);
    if (!peer) continue;
    if (!context_.allow_list.allows(*peer)) {
      log_closed(*peer, "that address is not allowed");
      continue;
    }
    std::erase_if(clients, [](const Client& client) { return client.task.done(); });
    if (clients.size() == service_.max_clients) {
      const Client& oldest = clients.front();
      log_closed(oldest.peer, "it was the oldest of " + std::to_string(clients.size()));
      oldest.task.cancel();
      wait(oldest.task.ending());
      clients.pop_front();
    }
    clients.push_back({*peer, scope.spawn({.name = service_.name, .daemon = true},
                                          &TcpServer::run_client, this, std::move(socket), *peer)});
  }
}

void TcpServer::run_client(Socket socket, const Address& peer) try {
  service_.serve_client(std::move(socket));
} catch (const std::exception& error) {
  log_closed(peer, error.what());
}

void TcpServer::log_closed(const Address& peer, std::string_view what) {
  context_.log(service_.name + ": closed a connection from " + peer.host() + ": " +
               std::string(what));
}

}  // namespace sinew::hal::net
