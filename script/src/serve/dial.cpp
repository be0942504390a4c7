#include "serve/dial.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sinew/errno.h>
#include <sys/socket.h>

#include <sinew/socket.hpp>

#include "serve/access.hpp"

namespace sinew::serve {
namespace {

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

Descriptor dial(const Address& from, const Address& to) {
  Descriptor socket(checked(::socket(to.family(), SOCK_STREAM | SOCK_CLOEXEC, 0)));
  const int on = 1;
  checked(setsockopt(socket.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
  if (from.family() == to.family() && is_loopback(from) == is_loopback(to)) {
    const Address source(from.host(), 0);
    checked(bind(socket.number(), source.data(), source.size()));
  }
  if (connect(socket.number(), to.data(), to.size()) != 0 && errno != EINPROGRESS) checked(-1);
  wait(socket.writable());
  int error = 0;
  socklen_t size = sizeof error;
  checked(getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &error, &size));
  if (error != 0) throw std::system_error(error, std::generic_category());
  return socket;
}

Address near_end(const Descriptor& socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  checked(getsockname(socket.number(), address, &size));
  return unmapped({address, size});
}

// Only one of this machine's own addresses can be bound to.
bool leads_to(const Address& target, const Address& own) try {
  if (target.port() != own.port()) return false;
  if (!is_wildcard(own)) return target.host() == own.host();
  return DatagramSocket({target.host(), 0}).is_open();
} catch (const std::system_error&) {
  return false;
}

std::string public_host(const Address& own) {
  if (!is_wildcard(own)) return own.host();
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first));
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> interfaces(first, freeifaddrs);
  std::optional<Address> best;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET) continue;
    if ((one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    const bool is_controllers_wifi = std::string_view(one->ifa_name) == "wlan0";
    if (!best || is_controllers_wifi) best.emplace(one->ifa_addr, sizeof(sockaddr_in));
  }
  return best.value_or(Address::loopback()).host();
}

}  // namespace sinew::serve
