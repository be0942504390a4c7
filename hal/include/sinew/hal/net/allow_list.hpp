// Which hosts may connect to a robot, and the tests on addresses that deciding this needs.
#pragma once

#include <sinew/address.hpp>

namespace sinew::hal::net {

/// Turns an IPv4-mapped address (::ffff:a.b.c.d), as a dual-stack socket reports it, into plain
/// IPv4. Any other address is returned unchanged.
[[nodiscard]] Address unmapped(const Address& address);
[[nodiscard]] bool is_loopback(const Address& address);
/// Whether it is 0.0.0.0 or ::, which stand for every local address.
[[nodiscard]] bool is_wildcard(const Address& address);

/// A set of address ranges. An empty list allows everyone.
class AllowList {
 public:
  /// `ranges` are written as in NetworkOptions::allow. Throws std::invalid_argument for a bad one.
  explicit AllowList(const std::vector<std::string>& ranges);

  [[nodiscard]] bool allows(const Address& address) const;
  [[nodiscard]] bool allows_everyone() const noexcept { return ranges_.empty(); }

 private:
  /// The addresses whose first `prefix` bits are those of `start`.
  struct Range {
    Address start;
    unsigned prefix;
  };

  std::vector<Range> ranges_;
};

}  // namespace sinew::hal::net
