// libtask's network calls. They return plain descriptors, which as in libtask stay open across
// exec.
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <shared_mutex>
#include <sinew/address.hpp>
#include <sinew/blocking.hpp>
#include <sinew/coro/lasting.hpp>
#include <sinew/select.hpp>
#include <string>
#include <vector>

#include "libtask/descriptor.hpp"
#include "libtask/program.hpp"
#include "platform/fork.hpp"

using namespace sinew::libtask;
using sinew::Address;

namespace {

/// How long netaccept() leaves a connection queued when the process has no room for it.
constexpr unsigned kShortagePauseMs = 10;
constexpr std::size_t kPeerText = 16;

/// Records the outcome as the task's state, and passes the result on.
int set_state(const char* state, int result) noexcept {
  running().state = state;
  return result;
}

int fail(const char* state, int fd, int error) noexcept {
  if (fd >= 0) close(fd);
  errno = error;
  return set_state(state, -1);
}

void turn_on(int fd, int level, int option) noexcept {
  const int on = 1;
  setsockopt(fd, level, option, &on, sizeof on);
}

/// IPv4 addresses first, as libtask knows no others. If there are none at all, errno says why.
std::vector<Address> resolve(const char* name, int port, int flags) {
  std::vector<Address> addresses;
  addrinfo hints{};
  hints.ai_flags = flags | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* list = nullptr;
  const bool is_port = port >= 0 && port <= UINT16_MAX;
  const int error = is_port ? getaddrinfo(name, std::to_string(port).c_str(), &hints, &list) : 0;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(list, freeaddrinfo);
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
      if (entry->ai_family == family) addresses.emplace_back(entry->ai_addr, entry->ai_addrlen);
    }
  }
  if (addresses.empty() && error != EAI_SYSTEM) errno = is_port ? EHOSTUNREACH : EINVAL;
  return addresses;
}

/// Threads of the blocking pool hold this shared while they resolve a name. fork() waits for it,
/// since the C library's resolver has locks that would otherwise stay held in the child.
std::shared_mutex resolver_in_use;

[[gnu::constructor(sinew::coro::kLoadThird)]] void prepare_resolver_for_forks() {
  pthread_atfork([] { resolver_in_use.lock(); }, [] { resolver_in_use.unlock(); },
                 [] { std::construct_at(&resolver_in_use); });
}

/// Completes in the child of a later fork, where every task begins its wait again.
struct BeingForked final : sinew::Operation {
  bool attempt() override { return sinew::detail::fork_generation.load() != generation; }
  bool enlist() noexcept override { return true; }
  void withdraw() noexcept override {}
  void result() const noexcept {}
  sinew::Awaited awaited() const noexcept override { return {.action = "for a fork"}; }

  unsigned generation = sinew::detail::fork_generation.load();
};

/// Lets other tasks run while the resolver works.
std::vector<Address> resolve_in_background(const char* name, int port) {
  std::vector<Address> addresses = resolve(name, port, AI_NUMERICHOST);
  if (!addresses.empty() || name == nullptr) return addresses;
  begin_io("netlookup");
  // The call is made by a separate task, because a blocking() call cannot be abandoned, and never
  // ends in a forked child.
  const auto look_up = sinew::spawn([port, copy = std::string(name)] {
    std::vector<Address> found = sinew::blocking([&] {
      const std::shared_lock lock(resolver_in_use);
      return resolve(copy.c_str(), port, 0);
    });
    return std::pair(std::move(found), errno);
  });
  sinew::select(sinew::on(look_up.ending(), [&] { std::tie(addresses, errno) = look_up.join(); }),
                sinew::on(BeingForked(), [&] { addresses = resolve(name, port, 0); }));
  return addresses;
}

int open_socket(int protocol, const Address& address) noexcept {
  return socket(address.family(), (protocol != UDP ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK, 0);
}

int dial(int protocol, const Address& address) noexcept {
  const int fd = open_socket(protocol, address);
  if (fd < 0) return set_state("socket failed", -1);
  if (protocol == UDP) turn_on(fd, SOL_SOCKET, SO_BROADCAST);
  if (connect(fd, address.data(), address.size()) != 0 && errno != EINPROGRESS) {
    return fail("connect failed", fd, errno);
  }
  if (!await_ready(fd, 'w')) return set_state("connect failed", -1);
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  return error == 0 ? set_state("connect succeeded", fd) : fail("connect failed", fd, error);
}

/// Stores the peer's address as text. An IPv6 address that does not fit gives an empty text, since
/// a part of it would look like another address.
void describe_peer(const Address& address, char* text) {
  constexpr std::string_view kMapped = "::ffff:";
  std::string host = address.host();
  if (host.starts_with(kMapped)) host.erase(0, kMapped.size());
  text[host.size() < kPeerText ? host.copy(text, host.size()) : 0] = '\0';
}

}  // namespace

int netlookup(const char* name, uint32_t* ip) {
  const std::vector<Address> addresses = resolve(name, 0, 0);
  if (addresses.empty()) return set_state("netlookup failed", -1);
  if (addresses[0].family() != AF_INET) return fail("netlookup failed", -1, EAFNOSUPPORT);
  const in_addr found = reinterpret_cast<const sockaddr_in*>(addresses[0].data())->sin_addr;
  std::memcpy(ip, &found, sizeof *ip);
  return set_state("netlookup succeeded", 0);
}

int netannounce(int protocol, const char* address, int port) {
  const bool any = address == nullptr || std::strcmp(address, "*") == 0;
  const std::vector<Address> addresses = resolve(any ? "0.0.0.0" : address, port, 0);
  if (addresses.empty()) return set_state("netlookup failed", -1);
  const int fd = open_socket(protocol, addresses[0]);
  if (fd < 0) return set_state("socket failed", -1);
  if (protocol != UDP) turn_on(fd, SOL_SOCKET, SO_REUSEADDR);
  if (bind(fd, addresses[0].data(), addresses[0].size()) != 0 ||
      (protocol != UDP && listen(fd, SOMAXCONN) != 0)) {
    return fail("bind failed", fd, errno);
  }
  return set_state("netannounce succeeded", fd);
}

int netaccept(int fd, char* peer, int* port) {
  while (await_ready(fd, 'r')) {
    sockaddr_storage storage{};
    auto* const from = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    if (const int accepted = accept4(fd, from, &size, SOCK_NONBLOCK); accepted >= 0) {
      turn_on(accepted, IPPROTO_TCP, TCP_NODELAY);
      const Address address(from, size);
      if (peer != nullptr) describe_peer(address, peer);
      if (port != nullptr) *port = address.port();
      return set_state("netaccept succeeded", accepted);
    }
    // Programs leave their loop at the first -1, so only the listener's own faults may give that.
    if (errno == EBADF || errno == EINVAL || errno == ENOTSOCK || errno == EOPNOTSUPP) break;
    if (errno != EAGAIN && errno != ECONNABORTED) taskdelay(kShortagePauseMs);
  }
  return set_state("accept failed", -1);
}

int netdial(int protocol, const char* name, int port) {
  const std::vector<Address> addresses = resolve_in_background(name, port);
  if (addresses.empty()) return set_state("netlookup failed", -1);
  int first_error = 0;
  for (const Address& address : addresses) {
    if (const int fd = dial(protocol, address); fd >= 0) return fd;
    if (first_error == 0) first_error = errno;
  }
  errno = first_error;
  return -1;
}
