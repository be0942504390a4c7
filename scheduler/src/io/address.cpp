// Socket addresses, their text, and looking names up.
#include <arpa/inet.h>
#include <netdb.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <sinew/address.hpp>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>
#include <sinew/coro/lasting.hpp>

#include "platform/unique_fd.hpp"

namespace sinew {
namespace {

constexpr std::size_t kPathOffset = offsetof(sockaddr_un, sun_path);

template <class Form>
Form as(const Address& address) noexcept {
  Form form{};
  std::memcpy(&form, address.data(), std::min<std::size_t>(sizeof form, address.size()));
  return form;
}

/// Adds the host's addresses to `found`, without repeats. Returns getaddrinfo()'s code.
int resolve(const std::string& host, std::uint16_t port, int flags, std::vector<Address>& found) {
  addrinfo hints{};
  hints.ai_flags = flags | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;  // or each would be listed once for each type
  addrinfo* list = nullptr;
  if (host.find('\0') != std::string::npos) return EAI_NONAME;
  const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list);
  if (code != 0) return code;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(list, freeaddrinfo);
  for (; list != nullptr; list = list->ai_next) {
    const Address address(list->ai_addr, list->ai_addrlen);
    if (std::ranges::find(found, address) == found.end()) found.push_back(address);
  }
  return 0;
}

std::vector<Address> parse(std::string_view digits, std::uint16_t port) {
  const detail::ErrnoKeeper keeper;
  std::vector<Address> found;
  resolve(std::string(digits), port, AI_NUMERICHOST, found);
  return found;
}

std::vector<Address> ask_resolver(const std::string& host, std::uint16_t port) {
  std::vector<Address> found;
  const int code = resolve(host, port, 0, found);
  if (code == EAI_SYSTEM) detail::cannot(errno, "look up \"", host, "\"");
  if (code != 0)
    throw std::system_error(code, resolver_category(), "cannot look up \"" + host + '"');
  return found;
}

/// The body of a look-up's task. An error is returned in the answer, since nobody may be left to
/// join the task.
LookingUp::Answer answer(const std::string& host, std::uint16_t port) {
  try {
    if (auto found = parse(host, port); !found.empty()) return {std::move(found), nullptr};
    return {blocking([&] { return ask_resolver(host, port); }), nullptr};
  } catch (const std::exception&) {
    return {{}, std::current_exception()};
  }
}

}  // namespace

Address::Address(std::string_view digits, std::uint16_t port) {
  const std::vector<Address> found = parse(digits, port);
  if (found.empty()) {
    throw std::invalid_argument('"' + std::string(digits) + "\" is not an IPv4 or IPv6 address");
  }
  *this = found.front();
}

Address::Address(const sockaddr* address, std::size_t size) noexcept
    : size_(static_cast<unsigned>(std::min(size, sizeof storage_))) {
  static_assert(sizeof storage_ >= sizeof(sockaddr_un));
  std::memcpy(storage_.data(), address, size_);
  if (family() == AF_UNIX && size_ <= kPathOffset) *this = {};
}

Address Address::loopback(std::uint16_t port) {
  sockaddr_in form{};
  form.sin_family = AF_INET;
  form.sin_port = htons(port);
  form.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return {reinterpret_cast<const sockaddr*>(&form), sizeof form};
}

Address Address::any(std::uint16_t port) {
  const detail::ErrnoKeeper keeper;
  const detail::UniqueFd probe(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return {probe.get() < 0 && errno == EAFNOSUPPORT ? "0.0.0.0" : "::", port};
}

Address Address::local(std::string_view path) {
  sockaddr_un form{};
  form.sun_family = AF_UNIX;
  const bool is_abstract = path.starts_with('@');
  if (path.empty() || path.size() >= sizeof form.sun_path ||
      (!is_abstract && path.find('\0') != std::string_view::npos)) {
    throw std::invalid_argument("a Unix socket's path must have 1 to 107 bytes and no NUL: \"" +
                                std::string(path) + '"');
  }
  path.copy(form.sun_path, path.size());
  if (is_abstract) form.sun_path[0] = '\0';
  return {reinterpret_cast<const sockaddr*>(&form),
          kPathOffset + path.size() + (is_abstract ? 0 : 1)};
}

int Address::family() const noexcept { return as<sockaddr>(*this).sa_family; }

Address Address::unmapped() const noexcept {
  const auto mapped = as<sockaddr_in6>(*this);
  if (family() != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&mapped.sin6_addr)) return *this;
  sockaddr_in form{};
  form.sin_family = AF_INET;
  form.sin_port = mapped.sin6_port;
  form.sin_addr.s_addr = mapped.sin6_addr.s6_addr32[3];
  return {reinterpret_cast<const sockaddr*>(&form), sizeof form};
}

std::string Address::host() const {
  if (family() == AF_UNIX) {
    const auto* const path = reinterpret_cast<const char*>(storage_.data()) + kPathOffset;
    std::string text(path, size_ - kPathOffset);
    if (text.front() != '\0') return text.substr(0, text.find('\0'));
    text.front() = '@';
    return text;
  }
  std::array<char, NI_MAXHOST> digits{};
  getnameinfo(data(), size_, digits.data(), digits.size(), nullptr, 0, NI_NUMERICHOST);
  return digits.data();
}

std::uint16_t Address::port() const noexcept {
  if (family() == AF_INET) return ntohs(as<sockaddr_in>(*this).sin_port);
  return family() == AF_INET6 ? ntohs(as<sockaddr_in6>(*this).sin6_port) : 0;
}

std::string Address::to_string() const {
  if (family() == AF_INET) return host() + ':' + std::to_string(port());
  return family() == AF_INET6 ? '[' + host() + "]:" + std::to_string(port()) : host();
}

namespace {

struct ResolverCategory final : std::error_category {
  const char* name() const noexcept override { return "resolver"; }
  std::string message(int code) const override { return gai_strerror(code); }
};
[[gnu::init_priority(coro::kLoadFirst)]] coro::NoDestructor<ResolverCategory> category;

}  // namespace

const std::error_category& resolver_category() noexcept { return *category; }

LookingUp::LookingUp(std::string_view host, std::uint16_t port)
    : LookingUp(spawn({.name = "look-up", .daemon = true}, answer, std::string(host), port)) {}

LookingUp::~LookingUp() {
  if (task_) task_.cancel();
}

std::vector<Address> LookingUp::result() {
  const Answer answer = task_.joining().result();
  if (answer.error) std::rethrow_exception(answer.error);
  return answer.addresses;
}

std::vector<Address> look_up(std::string_view host, std::uint16_t port) {
  if (auto found = parse(host, port); !found.empty()) return found;
  // Nothing can interrupt a plain thread that has no deadline, so it asks the resolver itself.
  if (!current_processor() && !current_deadline()) return ask_resolver(std::string(host), port);
  return wait(looking_up(host, port));
}

}  // namespace sinew
