// What the tests of the hooks share.
#pragma once

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <sinew/sinew.hpp>
#include <thread>

#include "support/fixture.hpp"

/// A test whose body runs on a plain thread, where it meets the C library itself, and then on a
/// scheduler's only processor, where a call that blocked would hang it.
#define LIBC_TEST(suite, name)                        \
  static void suite##name##Body();                    \
  PLAIN_TEST(suite, name) {                           \
    {                                                 \
      SCOPED_TRACE("on a plain thread");              \
      suite##name##Body();                            \
    }                                                 \
    sinew::run({.processors = 1}, suite##name##Body); \
  }                                                   \
  static void suite##name##Body()

/// A test that is the first task on a scheduler's only processor, in real time.
#define ALONE_TEST(suite, name)                                                 \
  static void suite##name##Body();                                              \
  PLAIN_TEST(suite, name) { sinew::run({.processors = 1}, suite##name##Body); } \
  static void suite##name##Body()

namespace sinew::test {

/// Runs a function beside the caller until it is destroyed: as a task if the caller is one, and
/// otherwise as a thread.
class Beside {
 public:
  explicit Beside(const std::function<void()>& function) {
    if (current_processor()) {
      task_ = spawn(function);
    } else {
      thread_ = std::thread(function);
    }
  }
  Beside(const Beside&) = delete;
  Beside& operator=(const Beside&) = delete;
  ~Beside() { task_ ? task_.join() : thread_.join(); }

 private:
  Task<> task_;
  std::thread thread_;
};

/// A descriptor that Sinew knows nothing of.
class Raw {
 public:
  explicit Raw(int number = -1) noexcept : number_(number) {}
  Raw(const Raw&) = delete;
  Raw& operator=(const Raw&) = delete;
  ~Raw() { reset(); }

  void reset(int number = -1) {
    if (const int old = std::exchange(number_, number); old >= 0) close(old);
  }
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for its number in calls
  operator int() const noexcept { return number_; }

 private:
  int number_;
};

/// What is written to `far` is read from `near`. Both block.
struct Ends {
  static constexpr int kPipe = 0;

  explicit Ends(int type = SOCK_STREAM) {
    std::array<int, 2> numbers{};
    EXPECT_EQ(type == kPipe ? pipe(numbers.data()) : socketpair(AF_UNIX, type, 0, numbers.data()),
              0);
    near.reset(numbers[0]);
    far.reset(numbers[1]);
  }

  void put(std::string_view text = "x") const {
    EXPECT_EQ(write(far, text.data(), text.size()), std::ssize(text));
  }

  Raw near;
  Raw far;
};

/// A socket at a free port of 127.0.0.1. Until it listens, a server may take the port over.
struct Bound : Raw {
  explicit Bound(int type = SOCK_STREAM) : Raw(socket(AF_INET, type | SOCK_CLOEXEC, 0)) {
    const int on = 1;
    if (type == SOCK_STREAM) setsockopt(*this, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    EXPECT_EQ(bind(*this, address.data(), address.size()), 0);
    sockaddr_in bound{};
    socklen_t size = sizeof bound;
    getsockname(*this, reinterpret_cast<sockaddr*>(&bound), &size);
    address = Address::loopback(ntohs(bound.sin_port));
  }

  Address address = Address::loopback();
};

struct Terminal {
  Terminal() {
    EXPECT_EQ(unlockpt(master), 0);
    slave.reset(open(ptsname(master), O_RDWR | O_NOCTTY));  // NOLINT(concurrency-mt-unsafe)
  }

  void make_raw(cc_t least, cc_t tenths = 0) const {
    termios settings{};
    tcgetattr(slave, &settings);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = least;
    settings.c_cc[VTIME] = tenths;
    EXPECT_EQ(tcsetattr(slave, TCSANOW, &settings), 0);
  }

  Raw master{posix_openpt(O_RDWR | O_NOCTTY)};
  Raw slave;
};

struct TcpEnds : Ends {
  TcpEnds() {
    const Bound listener;
    listen(listener, 1);
    far.reset(socket(AF_INET, SOCK_STREAM, 0));
    EXPECT_EQ(connect(far, listener.address.data(), listener.address.size()), 0);
    near.reset(accept(listener, nullptr, nullptr));
  }
};

/// Far more than a socket or a pipe holds.
inline std::string bulk() {
  std::string bytes(1 << 20, '\0');
  for (std::size_t index = 0; index < bytes.size(); index += 7)
    bytes[index] = static_cast<char>(index % 251);
  return bytes;
}

inline std::string read_to_end(int fd) {
  std::string all;
  std::array<char, 20'000> part{};
  for (ssize_t count = 0; (count = read(fd, part.data(), part.size())) > 0;) {
    all.append(part.data(), static_cast<std::size_t>(count));
  }
  return all;
}

inline void set_timeout(int fd, int option) {
  const timeval timeout{.tv_sec = 0, .tv_usec = 20'000};
  ASSERT_EQ(setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof timeout), 0);
}

inline msghdr message_of(std::span<iovec> pieces) {
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return message;
}

/// The errno of a call that gave -1, and otherwise 0.
inline int error_of(ssize_t result) { return result == -1 ? errno : 0; }

inline ssize_t read_byte(int fd) {
  char byte = 0;
  return read(fd, &byte, 1);
}

}  // namespace sinew::test
