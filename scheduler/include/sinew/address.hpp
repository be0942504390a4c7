// Where a socket is, and how to find that from a name.
#pragma once

#include <array>
#include <cstdint>
#include <sinew/task.hpp>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

struct sockaddr;  // NOLINT(readability-identifier-naming)

namespace sinew {

/// An IPv4 or IPv6 address with a port, or the name of a Unix socket.
class Address {
 public:
  /// Is no address, like the sender of a datagram from an unnamed Unix socket.
  Address() noexcept = default;
  /// From digits such as "10.0.0.7", "::1" or "fe80::1%eth0". Throws std::invalid_argument for
  /// anything else: names are for look_up().
  Address(std::string_view digits, std::uint16_t port);
  Address(const sockaddr* address, std::size_t size) noexcept;

  /// 127.0.0.1. With port 0, a listener gets a free one.
  static Address loopback(std::uint16_t port = 0);
  /// Every address of this machine, for a listener: "::", which takes both IPv6 and IPv4, or
  /// "0.0.0.0" if the system has no IPv6.
  static Address any(std::uint16_t port = 0);
  /// A Unix socket. A leading '@' stands for the abstract namespace. Throws std::invalid_argument
  /// if the path is empty or longer than 107 bytes.
  static Address local(std::string_view path);

  /// AF_INET, AF_INET6, AF_UNIX or AF_UNSPEC.
  [[nodiscard]] int family() const noexcept;
  /// The digits, or the path.
  [[nodiscard]] std::string host() const;
  [[nodiscard]] std::uint16_t port() const noexcept;
  /// "127.0.0.1:80", "[::1]:80" or the path.
  [[nodiscard]] std::string to_string() const;

  /// An IPv6 socket sees an IPv4 peer as "::ffff:10.0.0.7". This gives "10.0.0.7" for that, and any
  /// other address as it is.
  [[nodiscard]] Address unmapped() const noexcept;

  /// For system calls.
  [[nodiscard]] const sockaddr* data() const noexcept {
    return reinterpret_cast<const sockaddr*>(storage_.data());
  }
  [[nodiscard]] unsigned size() const noexcept { return size_; }

  bool operator==(const Address&) const noexcept = default;

 private:
  alignas(8) std::array<std::byte, 112> storage_{};
  unsigned size_ = 0;
};

/// The category of getaddrinfo()'s codes, such as EAI_NONAME.
[[nodiscard]] const std::error_category& resolver_category() noexcept;

/// Asks the system's resolver, on a helper thread. A look-up that is dropped is left to
/// finish there, and only the scheduler's shutdown waits for it.
class [[nodiscard]] LookingUp final : public detail::AwaitingEnd {
 public:
  LookingUp(std::string_view host, std::uint16_t port);
  LookingUp(LookingUp&&) noexcept = default;
  ~LookingUp();

  std::vector<Address> result();

  struct Answer {
    std::vector<Address> addresses;
    std::exception_ptr error;
  };

 private:
  explicit LookingUp(Task<Answer> task) : AwaitingEnd(task.ending()), task_(std::move(task)) {}

  Task<Answer> task_;
};

/// The addresses of a name, or of digits, best first. Throws std::system_error if it has none.
std::vector<Address> look_up(std::string_view host, std::uint16_t port);
inline LookingUp looking_up(std::string_view host, std::uint16_t port) { return {host, port}; }

}  // namespace sinew
