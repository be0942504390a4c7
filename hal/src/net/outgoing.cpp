// Resolves and checks the hosts that a mailbox connects to, and finds this machine's addresses.
#include "net/outgoing.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sinew/errno.h>

#include <sinew/hal/net/allow_list.hpp>

namespace sinew::hal::net {

constexpr const char* kNotAllowed = "other machines need --allow-network";

Address ConnectPolicy::resolve(const std::string& host, std::uint16_t port) const try {
  return unmapped({host == "localhost" ? "127.0.0.1" : host, port});
} catch (const std::invalid_argument&) {
  if (!allow_remote) throw NotAllowed(kNotAllowed);
  return unmapped(look_up(host, port).front());
}

void ConnectPolicy::check(const Address& address) const {
  if (!allow_remote && !is_loopback(address)) throw NotAllowed(kNotAllowed);
}

Socket connect_from(const Address& from, const Address& to) {
  const bool can_reach = from.family() == to.family() && is_loopback(from) == is_loopback(to);
  return can_reach ? Socket::connect(to, Address(from.host(), 0)) : Socket::connect(to);
}

// Binding a socket tests whether an address is local, since only local addresses can be bound.
bool is_own_listener(const Address& target, const Address& own) try {
  if (target.port() != own.port()) return false;
  if (!is_wildcard(own)) return target.host() == own.host();
  return DatagramSocket({target.host(), 0}).is_open();
} catch (const std::system_error&) {
  return false;
}

std::string public_host(const Address& own) {
  if (!is_wildcard(own)) return own.host();
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw std::system_error(errno, std::generic_category());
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

}  // namespace sinew::hal::net
