// Which addresses may talk to the robot.
#pragma once

#include <sinew/address.hpp>

namespace sinew::hal::net {

/// With IPv4 as itself, where a socket for both kinds has given it as ::ffff:a.b.c.d.
[[nodiscard]] Address unmapped(const Address& address);
[[nodiscard]] bool is_loopback(const Address& address);
/// 0.0.0.0 or ::.
[[nodiscard]] bool is_wildcard(const Address& address);

class AllowList {
 public:
  /// As NetworkOptions::allow. Throws std::invalid_argument.
  explicit AllowList(const std::vector<std::string>& ranges);

  [[nodiscard]] bool allows(const Address& address) const;
  [[nodiscard]] bool allows_everyone() const noexcept { return ranges_.empty(); }

 private:
  struct Range {
    Address start;
    unsigned prefix;
  };

  std::vector<Range> ranges_;
};

}  // namespace sinew::hal::net
