// A listening port, with a task for each client that it admits.
#pragma once

#include <sinew/socket.hpp>

#include "serve/access.hpp"
#include "serve/link.hpp"
#include "serve/log.hpp"

namespace sinew::serve {

/// What the ports of one server have in common.
struct Site {
  /// Throws std::invalid_argument.
  Site(Scheduler& home, const NetworkOptions& options)
      : scheduler(home),
        address(unmapped({options.listen, 0})),
        access(options.allow),
        silence(options.silence),
        log(home, options.log) {}

  /// Throws std::system_error.
  [[nodiscard]] Listener listen(std::uint16_t port) const {
    return Listener({address.host(), port});
  }

  [[nodiscard]] Link link(Socket socket, std::size_t frame_limit) {
    return {scheduler, budgets, std::move(socket), frame_limit, silence};
  }

  Scheduler& scheduler;
  const Address address;
  const Access access;
  const Duration silence;
  LinkBudgets budgets;
  Log log;
};

class Port {
 public:
  struct Service {
    /// For the log, and the tasks.
    std::string name;
    /// One more client replaces the oldest, so that no crowd of idle ones can keep a stop out.
    std::size_t most_clients;
    int priority;
    /// What it throws is logged.
    std::function<void(Socket)> talk;
  };

  Port(Site& site, Listener listener, Service service);

  [[nodiscard]] const Address& address() const noexcept { return listener_.address(); }

 private:
  void accept_all();
  void attend(Socket socket, const Address& peer);
  void remark(const Address& peer, std::string_view what);

  Site& site_;
  const Listener listener_;
  const Service service_;
  Background acceptor_;
};

}  // namespace sinew::serve
