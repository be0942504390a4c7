// TCP, UDP and Unix sockets. All are closed on exec, and descriptor.hpp's promises hold for them.
#pragma once

#include <memory>
#include <sinew/address.hpp>
#include <sinew/descriptor.hpp>
#include <vector>

namespace sinew {

class File;

/// The arguments of setsockopt(), for an option that is an int.
struct SocketOption {
  int level = 0;
  int name = 0;
  int value = 1;
};

/// What has to be set before a socket is bound.
struct BindOptions {
  /// SO_REUSEPORT: lets other sockets that ask for it, in other processes too, bind to the same
  /// address. The kernel spreads the connections among them.
  bool reuse_port = false;
  /// Keeps an IPv6 socket from taking IPv4 too. The system's default has no effect either way.
  bool ipv6_only = false;
  std::vector<SocketOption> others{};
};

namespace detail {

class SocketFile;

/// What Socket, Listener and DatagramSocket have in common.
class AnySocket : public Descriptor {
 public:
  [[nodiscard]] Address local_address() const;
  [[nodiscard]] Address peer_address() const;
  /// setsockopt(), for an option that is an int.
  void set_option(int level, int name, int value) const;

 protected:
  using Descriptor::Descriptor;
  AnySocket() noexcept = default;
  /// Makes a socket of `type` for that kind of address.
  AnySocket(const Address& address, int type);
  /// Takes over an open socket, even if it throws because that is not as expected.
  AnySocket(int number, int type, bool is_listening);
  void bind(const Address& address, const BindOptions& options) const;
};

}  // namespace detail

/// One end of a TCP or Unix stream. TCP_NODELAY is on.
class Socket : public detail::AnySocket {
 public:
  Socket() noexcept = default;

  class Connecting;

  /// There is no time limit but the system's: use with_timeout(). The error names the address.
  static Socket connect(const Address& address);
  static Socket connect(const Address& address, std::error_code& error);
  static Connecting connecting(const Address& address);
  /// The same from one of this machine's addresses, whose port may be 0.
  static Socket connect(const Address& address, const Address& from,
                        const BindOptions& options = {});
  /// Looks the name up, and tries its addresses in turn. The error is the first one's.
  static Socket connect(std::string_view host, std::uint16_t port);
  static Socket connect(std::string_view host, std::uint16_t port, std::error_code& error);
  /// Two Unix sockets that are connected to each other.
  static std::pair<Socket, Socket> pair();
  /// Takes over a stream socket, even if it throws, and makes it non-blocking and closed on exec.
  /// Throws std::system_error if `number` is anything else, or is listening.
  static Socket adopt(int number);

  /// As write(), for `count` bytes of the file from `offset`, which do not pass through the
  /// process. The file's position is left alone. If the file ends first, the error is ENODATA.
  void send_file(const File& file, std::uint64_t offset, std::uint64_t count) const;
  /// Returns how many bytes have gone.
  std::uint64_t send_file(const File& file, std::uint64_t offset, std::uint64_t count,
                          std::error_code& error) const;
  /// The whole file.
  void send_file(const File& file) const;

  /// The peer reads the end of the stream, and can still answer. Does nothing if it has gone.
  void shutdown_write() const;

 private:
  friend class Listener;

  Socket(int number, detail::DescriptorKind kind) : AnySocket(number, kind) {}
  explicit Socket(int number);
  explicit Socket(const Address& address);
};

/// If this operation loses a select, it goes on connecting until it is destroyed, so the peer may
/// see a connection come and go.
class [[nodiscard]] Socket::Connecting final : public DescriptorOperation {
 public:
  explicit Connecting(const Address& address) : Connecting(Socket(address), address) {}

  Socket result();

 private:
  friend Socket;
  Connecting(Socket socket, const Address& address) noexcept;
  bool perform(int number) override;

  Socket socket_;
  Address address_;
};

inline Socket::Connecting Socket::connecting(const Address& address) { return Connecting(address); }

/// Accepts TCP or Unix connections. The address "0.0.0.0" means every IPv4 one, and "::" all of
/// both kinds. A Unix socket's file is removed when its listener closes.
class Listener : private detail::AnySocket {
 public:
  /// The system caps a backlog at net.core.somaxconn.
  static constexpr int kLongestBacklog = 65535;

  /// The error names the address.
  explicit Listener(const Address& address, int backlog = kLongestBacklog)
      : Listener(address, BindOptions{}, backlog) {}
  Listener(const Address& address, const BindOptions& options, int backlog = kLongestBacklog);
  /// As Socket::adopt(), for a socket that is listening already, such as one that the process has
  /// inherited. A Unix socket's file is then never removed.
  static Listener adopt(int number);
  Listener(Listener&&) noexcept;
  Listener& operator=(Listener&&) noexcept;
  ~Listener();

  class [[nodiscard]] Accepting final : public DescriptorOperation {
   public:
    explicit Accepting(const Listener& listener) noexcept
        : DescriptorOperation(listener, Direction::read) {}
    Socket result();
    Awaited awaited() const noexcept override {
      return {.action = "to accept from descriptor",
              .number = DescriptorOperation::awaited().number};
    }

   private:
    bool perform(int number) override;

    Socket accepted_;
  };

  /// Skips connections that failed before they were accepted. While the process has no descriptor
  /// or memory to spare, it waits and leaves them queued. So it throws only after close().
  Socket accept() const;
  Accepting accepting() const noexcept { return Accepting(*this); }

  /// The address that it listens on, with the port that the system chose if 0 was asked for.
  [[nodiscard]] const Address& address() const noexcept { return address_; }
  void close() const noexcept;
  /// As close(), but gives the number back, still listening, and leaves a Unix socket's file.
  [[nodiscard]] int release() const noexcept;

  using AnySocket::is_open;
  using AnySocket::number;
  using AnySocket::set_option;

 private:
  explicit Listener(int number);

  Address address_;
  std::unique_ptr<detail::SocketFile> file_;
};

/// What DatagramSocket::receive_from() gives.
struct Datagram {
  std::size_t size = 0;  // of the part that is in the buffer
  Address from;
  bool truncated = false;  // the buffer was too small, and the rest is lost
};

/// A UDP socket, or a Unix one for datagrams. After connect(), read() and write() work too.
class DatagramSocket : public detail::AnySocket {
 public:
  DatagramSocket() noexcept = default;
  /// Binds to the address.
  explicit DatagramSocket(const Address& address, const BindOptions& options = {});
  /// As Socket::adopt(), for a datagram socket.
  static DatagramSocket adopt(int number);

  class [[nodiscard]] Receiving final : public DescriptorOperation {
   public:
    Receiving(const DatagramSocket& socket, Buffer buffer) noexcept
        : DescriptorOperation(socket, Direction::read), buffer_(buffer) {}
    Datagram result() const;

   private:
    bool perform(int number) override;

    Buffer buffer_;
    Datagram datagram_;
  };

  class [[nodiscard]] Sending final : public DescriptorOperation {
   public:
    static constexpr bool kSends = true;

    Sending(const DatagramSocket& socket, Bytes bytes, const Address& to) noexcept
        : DescriptorOperation(socket, Direction::write), bytes_(bytes), to_(to) {}
    void result() const;

   private:
    bool perform(int number) override;

    Bytes bytes_;
    Address to_;
  };

  Datagram receive_from(Buffer buffer) const { return wait(receiving_from(buffer)); }
  Receiving receiving_from(Buffer buffer) const noexcept { return {*this, buffer}; }
  void send_to(Bytes bytes, const Address& to) const { wait(sending_to(bytes, to)); }
  Sending sending_to(Bytes bytes, const Address& to) const noexcept { return {*this, bytes, to}; }

  /// From now on it hears only from `peer`, and write() sends there.
  void connect(const Address& peer) const;

 private:
  explicit DatagramSocket(int number);
};

}  // namespace sinew
