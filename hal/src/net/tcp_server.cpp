#include "serve/port.hpp"

#include <deque>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>

#include "serve/limits.hpp"

namespace sinew::serve {
namespace {

/// Nothing if the client has gone already.
std::optional<Address> peer_of(const Socket& socket) try {
  return unmapped(socket.peer_address());
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace

Port::Port(Site& site, Listener listener, Service service)
    : site_(site),
      listener_(std::move(listener)),
      service_(std::move(service)),
      acceptor_(site.scheduler, {.name = service_.name, .priority = service_.priority},
                [this] { accept_all(); }) {
  site_.log(service_.name + " on " + address().to_string());
}

void Port::accept_all() {
  struct Client {
    Address peer;
    Task<> task;
  };
  Scope scope;
  std::deque<Client> clients;
  for (;; sleep_for(kProgramsTurn)) {
    Socket socket = listener_.accept();
    const std::optional<Address> peer = peer_of(socket);
    if (!peer) continue;
    if (!site_.access.admits(*peer)) {
      remark(*peer, "that address is not allowed");
      continue;
    }
    std::erase_if(clients, [](const Client& client) { return client.task.done(); });
    if (clients.size() == service_.most_clients) {
      const Client& oldest = clients.front();
      remark(oldest.peer, "it was the oldest of " + std::to_string(clients.size()));
      oldest.task.cancel();
      wait(oldest.task.ending());
      clients.pop_front();
    }
    clients.push_back({*peer, scope.spawn({.name = service_.name, .daemon = true}, &Port::attend,
                                          this, std::move(socket), *peer)});
  }
}

void Port::attend(Socket socket, const Address& peer) try {
  service_.talk(std::move(socket));
} catch (const std::exception& error) {
  remark(peer, error.what());
}

void Port::remark(const Address& peer, std::string_view what) {
  site_.log(service_.name + ": closed a connection from " + peer.host() + ": " + std::string(what));
}

}  // namespace sinew::serve
