// Stream sockets, listeners and datagram sockets.
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <optional>
#include <sinew/socket.hpp>

#include "io/socket_file.hpp"
#include "runtime/reactor/descriptor_state.hpp"

namespace sinew {
namespace {

using detail::KeepOpen;
using detail::or_cannot;
using Kind = detail::DescriptorKind;

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

Kind kind_of(const Address& address, int type) noexcept {
  return type == SOCK_STREAM && address.family() != AF_UNIX ? Kind::tcp : Kind::socket;
}

/// Room for the kernel to write an address in.
struct AddressRoom {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* data() noexcept { return reinterpret_cast<sockaddr*>(&storage); }
  Address address() noexcept { return {data(), size}; }
};

/// Builds the address's text only for an error.
void check_for(const Address& address, int error, const char* action) {
  if (error != 0) detail::cannot(error, action, address.to_string());
}

int error_of(int result) noexcept { return result < 0 ? errno : 0; }

int make_socket(const Address& address, int type) {
  const int number = socket(address.family(), type | kFlags, 0);
  check_for(address, error_of(number), "make a socket for ");
  return number;
}

/// Returns the kind of a socket that is as expected, after giving it the flags of Sinew's own.
/// Otherwise it closes the descriptor and throws.
Kind prepare_adoption(int number, int type, bool is_listening) {
  detail::UniqueFd owned(number);
  const std::string name = "adopt descriptor " + std::to_string(number);
  const auto option = [&](int which) {
    int value = 0;
    socklen_t size = sizeof value;
    or_cannot(getsockopt(number, SOL_SOCKET, which, &value, &size), name);
    return value;
  };
  if (option(SO_TYPE) != type) detail::cannot(EPROTOTYPE, name);
  if ((option(SO_ACCEPTCONN) != 0) != is_listening) {
    detail::cannot(EINVAL, name,
                   is_listening ? ", which is not listening" : ", which is listening");
  }
  or_cannot(fcntl(number, F_SETFL, fcntl(number, F_GETFL) | O_NONBLOCK), name);
  or_cannot(fcntl(number, F_SETFD, FD_CLOEXEC), name);
  const int domain = option(SO_DOMAIN);
  const bool is_tcp =
      (domain == AF_INET || domain == AF_INET6) && option(SO_PROTOCOL) == IPPROTO_TCP;
  owned.release();
  return is_tcp ? Kind::tcp : Kind::socket;
}

/// Tries the addresses in turn. The error is the first one's.
Socket connect_to_any(const std::vector<Address>& addresses, std::error_code& error) {
  std::error_code first;
  for (const Address& address : addresses) {
    Socket socket = Socket::connect(address, error);
    if (!error) return socket;
    if (!first) first = error;
  }
  error = first;
  return {};
}

}  // namespace

namespace detail {

AnySocket::AnySocket(const Address& address, int type)
    : Descriptor(make_socket(address, type), kind_of(address, type)) {
  // A listener's accepted sockets inherit this option.
  if (handle_.kind == Kind::tcp) set_option(IPPROTO_TCP, TCP_NODELAY, 1);
}

AnySocket::AnySocket(int number, int type, bool is_listening)
    : Descriptor(number, prepare_adoption(number, type, is_listening)) {
  if (handle_.kind == Kind::tcp) set_option(IPPROTO_TCP, TCP_NODELAY, 1);
}

void AnySocket::bind(const Address& address, const BindOptions& options) const {
  if (address.family() == AF_INET6) set_option(IPPROTO_IPV6, IPV6_V6ONLY, options.ipv6_only);
  if (options.reuse_port) set_option(SOL_SOCKET, SO_REUSEPORT, 1);
  for (const auto& [level, name, value] : options.others) set_option(level, name, value);
  // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): -1 once closed, which gives EBADF
  check_for(address, error_of(::bind(number(), address.data(), address.size())), "bind to ");
}

Address AnySocket::local_address() const {
  AddressRoom room;
  or_cannot(getsockname(KeepOpen(handle_).number(), room.data(), &room.size),
            "get a socket's address");
  return room.address();
}

Address AnySocket::peer_address() const {
  AddressRoom room;
  or_cannot(getpeername(KeepOpen(handle_).number(), room.data(), &room.size),
            "get a peer's address");
  return room.address();
}

void AnySocket::set_option(int level, int name, int value) const {
  or_cannot(setsockopt(KeepOpen(handle_).number(), level, name, &value, sizeof value),
            "set a socket's option");
}

}  // namespace detail

Socket::Socket(const Address& address) : AnySocket(address, SOCK_STREAM) {}

Socket::Socket(int number) : AnySocket(number, SOCK_STREAM, false) {}

Socket Socket::adopt(int number) { return Socket(number); }

Socket Socket::connect(const Address& address) { return wait(connecting(address)); }

Socket Socket::connect(const Address& address, std::error_code& error) {
  std::optional<Connecting> attempt;
  try {
    attempt.emplace(address);
  } catch (const std::system_error& failure) {
    error = failure.code();
    return {};
  }
  return wait(*attempt, error);
}

Socket Socket::connect(const Address& address, const Address& from, const BindOptions& options) {
  Socket socket(address);
  socket.bind(from, options);
  return wait(Connecting(std::move(socket), address));
}

Socket Socket::connect(std::string_view host, std::uint16_t port) {
  std::error_code error;
  Socket socket = connect_to_any(look_up(host, port), error);
  if (error) detail::cannot(error.value(), "connect to ", host, " port ", std::to_string(port));
  return socket;
}

Socket Socket::connect(std::string_view host, std::uint16_t port, std::error_code& error) {
  LookingUp name(host, port);
  detail::await_completion(name);
  std::vector<Address> addresses;
  try {
    addresses = name.result();
  } catch (const std::system_error& failure) {
    error = failure.code();
    return {};
  }
  return connect_to_any(addresses, error);
}

std::pair<Socket, Socket> Socket::pair() {
  std::array<int, 2> ends{};
  or_cannot(socketpair(AF_UNIX, SOCK_STREAM | kFlags, 0, ends.data()), "make a pair of sockets");
  detail::UniqueFd second(ends[1]);
  return {Socket(ends[0], Kind::socket), Socket(second.release(), Kind::socket)};
}

void Socket::shutdown_write() const {
  if (shutdown(KeepOpen(handle_).number(), SHUT_WR) != 0 && errno != ENOTCONN) {
    detail::cannot(errno, "shut a socket down");
  }
}

Socket::Connecting::Connecting(Socket socket, const Address& address) noexcept
    : DescriptorOperation(socket, Direction::write),
      socket_(std::move(socket)),
      address_(address) {}

/// Calling connect() again gives the outcome of the first call, once there is one.
bool Socket::Connecting::perform(int number) {
  const auto call = [&] { return error_of(::connect(number, address_.data(), address_.size())); };
  int error = call();
  if (error == EINPROGRESS) error = call();  // on this machine it has usually ended already
  if (error == EALREADY) return false;
  if (error == EAGAIN && address_.family() == AF_UNIX) return pause();  // the backlog is full
  if (error != EISCONN) error_ = error;
  return true;
}

Socket Socket::Connecting::result() {
  check_for(address_, error_, "connect to ");
  return std::move(socket_);
}

Listener::Listener(const Address& address, const BindOptions& options, int backlog)
    : AnySocket(address, SOCK_STREAM) {
  set_option(SOL_SOCKET, SO_REUSEADDR, 1);
  bind(address, options);
  check_for(address, error_of(listen(number(), backlog)), "listen on ");
  address_ = local_address();
  if (address.family() == AF_UNIX && !address.host().starts_with('@')) {
    file_ = std::make_unique<detail::SocketFile>(address.host());
  }
}

Listener::Listener(int number) : AnySocket(number, SOCK_STREAM, true), address_(local_address()) {}

Listener Listener::adopt(int number) { return Listener(number); }

Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

void Listener::close() const noexcept {
  if (file_) file_->remove();
  const detail::UniqueFd closing(release());
}

int Listener::release() const noexcept {
  if (file_) file_->keep();
  return AnySocket::release();
}

Socket Listener::accept() const { return wait(accepting()); }

bool Listener::Accepting::perform(int number) {
  int accepted = -1;
  do {
    accepted = accept4(number, nullptr, nullptr, kFlags);
  } while (accepted < 0 && errno == ECONNABORTED);
  if (accepted >= 0) {
    accepted_ = Socket(accepted, handle_.kind);
    return true;
  }
  // Every other error is a shortage of descriptors or memory, or one connection's trouble with the
  // network or a firewall, and so is worth trying again.
  const bool is_lasting = errno == EBADF || errno == EINVAL || errno == ENOTSOCK;
  return errno == EAGAIN || is_lasting ? failed(errno) : pause();
}

Socket Listener::Accepting::result() {
  check("accept from");
  return std::move(accepted_);
}

DatagramSocket::DatagramSocket(const Address& address, const BindOptions& options)
    : AnySocket(address, SOCK_DGRAM) {
  bind(address, options);
}

DatagramSocket::DatagramSocket(int number) : AnySocket(number, SOCK_DGRAM, false) {}

DatagramSocket DatagramSocket::adopt(int number) { return DatagramSocket(number); }

void DatagramSocket::connect(const Address& peer) const {
  check_for(peer, error_of(::connect(KeepOpen(handle_).number(), peer.data(), peer.size())),
            "connect to ");
}

bool DatagramSocket::Receiving::perform(int number) {
  AddressRoom from;
  const std::ptrdiff_t length = recvfrom(number, buffer_.data(), buffer_.size(),
                                         MSG_DONTWAIT | MSG_TRUNC, from.data(), &from.size);
  if (length < 0) return failed(errno);
  const auto size = static_cast<std::size_t>(length);
  datagram_ = {std::min(size, buffer_.size()), from.address(), size > buffer_.size()};
  return true;
}

Datagram DatagramSocket::Receiving::result() const {
  check("receive from");
  return datagram_;
}

bool DatagramSocket::Sending::perform(int number) {
  if (sendto(number, bytes_.data(), bytes_.size(), MSG_DONTWAIT | MSG_NOSIGNAL, to_.data(),
             to_.size()) >= 0) {
    return true;
  }
  // A Unix socket gets an event for room in another's queue only if it is connected to that one.
  return errno == EAGAIN && to_.family() == AF_UNIX ? pause() : failed(errno);
}

void DatagramSocket::Sending::result() const { check_for(to_, error_, "send to "); }

}  // namespace sinew
