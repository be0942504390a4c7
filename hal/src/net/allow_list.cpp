// Parses address ranges, and compares IPv4 and IPv6 addresses by prefix.
#include <netinet/in.h>

#include <algorithm>
#include <sinew/hal/net/allow_list.hpp>
#include <sinew/hal/text.hpp>
#include <span>

namespace sinew::hal::net {
namespace {

/// The bytes of an address without its port, most significant first.
std::span<const std::byte> octets(const Address& address) {
  const auto* const start = reinterpret_cast<const std::byte*>(address.data());
  if (address.family() == AF_INET) return {start + offsetof(sockaddr_in, sin_addr), 4};
  return {start + offsetof(sockaddr_in6, sin6_addr), 16};
}

bool share_prefix(const Address& one, const Address& other, unsigned bits) {
  if (one.family() != other.family()) return false;
  for (unsigned bit = 0; bit < bits; ++bit) {
    const std::byte difference = octets(one)[bit / 8] ^ octets(other)[bit / 8];
    if ((difference & std::byte{0x80} >> bit % 8) != std::byte{0}) return false;
  }
  return true;
}

}  // namespace

Address unmapped(const Address& address) {
  if (!share_prefix(address, {"::ffff:0:0", 0}, 96)) return address;
  const std::string host = address.host();
  return {host.substr(host.rfind(':') + 1), address.port()};
}

bool is_loopback(const Address& address) {
  return share_prefix(unmapped(address), Address::loopback(), 8) ||
         share_prefix(address, {"::1", 0}, 128);
}

bool is_wildcard(const Address& address) {
  return std::ranges::all_of(octets(address), [](std::byte octet) { return octet == std::byte{}; });
}

AllowList::AllowList(const std::vector<std::string>& ranges) {
  for (const std::string& text : ranges) {
    const std::size_t slash = text.find('/');
    const Address start = unmapped({text.substr(0, slash), 0});
    const auto width = static_cast<unsigned>(octets(start).size() * 8);
    const std::optional<unsigned> prefix =
        slash == std::string::npos ? width : parse_number<unsigned>(text.substr(slash + 1));
    if (!prefix || *prefix > width) {
      throw std::invalid_argument("the prefix of \"" + text + "\" is not a number from 0 to " +
                                  std::to_string(width));
    }
    ranges_.push_back({start, *prefix});
  }
}

bool AllowList::allows(const Address& address) const {
  const Address peer = unmapped(address);
  return ranges_.empty() || std::ranges::any_of(ranges_, [&](const Range& range) {
           return share_prefix(peer, range.start, range.prefix);
         });
}

}  // namespace sinew::hal::net
