// Every hooked call on every kind and state of descriptor, compared with the kernel's own answer:
// what it gives, and whether it waits. A call that waits is tried with each way to end it.
//
// The task runs in virtual time on one processor, so a hook that blocked or spun would hang.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

#include <csignal>
#include <fstream>

#include "scheduler/compat/hook/fixtures.hpp"
#include "support/folder.hpp"

namespace sinew::test::kernel {
namespace {

using namespace std::chrono_literals;

/// More than any of the descriptors holds.
constexpr std::size_t kLarge = 300'000;
constexpr std::string_view kLine = "abcdefg\n";

/// What a kind of descriptor allows, as bits.
enum Trait : std::uint8_t {
  /// What is written to the peer can be read from the descriptor, and the other way round.
  reads_peer = 1,
  writes_peer = 2,
  messages = 4,
  /// It can be filled exactly, since no buffer of it drains by itself.
  fills = 8,
  shuts_down = 16,
  /// Subject::hang_up() ends any call.
  hangs_up = 32,
  /// splice() and sendfile() never block its thread.
  splices = 64,
};

struct Subject {
  void take(const Raw& own, const Raw& other) {
    fd.reset(dup(own));
    peer.reset(dup(other));
  }

  /// Waits until the kernel has passed something on to the descriptor.
  void await(short events) const {
    pollfd entry{.fd = fd, .events = events, .revents = 0};
    poll(&entry, 1, -1);
  }

  Raw fd;
  Raw peer;
  std::function<void()> hang_up = [this] { peer.reset(); };
  /// Makes the descriptor readable, if writing to the peer does not.
  std::function<void()> feed = [] {};
};

struct Kind {
  const char* name;
  int traits;
  void (*make)(Subject&);
};

template <int Type>
void make_pair(Subject& subject) {
  const Ends ends(Type);
  subject.take(ends.near, ends.far);
}

void make_tcp(Subject& subject) {
  const TcpEnds ends;
  subject.take(ends.near, ends.far);
  const int room = 64 << 10;
  setsockopt(subject.fd, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  const linger resets{.l_onoff = 1, .l_linger = 0};
  setsockopt(subject.peer, SOL_SOCKET, SO_LINGER, &resets, sizeof resets);
}

void make_udp(Subject& subject) {
  const Bound own(SOCK_DGRAM);
  const Bound other(SOCK_DGRAM);
  EXPECT_EQ(connect(own, other.address.data(), other.address.size()), 0);
  EXPECT_EQ(connect(other, own.address.data(), own.address.size()), 0);
  subject.take(own, other);
  // The peer keeps its port, but refuses what it is sent.
  subject.hang_up = [&subject, address = other.address] {
    EXPECT_EQ(connect(subject.peer, address.data(), address.size()), 0);
    send(subject.fd, "x", 1, 0);
  };
}

/// A named pipe. `Mode` is the descriptor's, and the peer has the other end if `HasPeer`.
template <int Mode, bool HasPeer>
void make_fifo(Subject& subject) {
  const Folder folder;
  const std::string path = folder / "fifo";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  if (Mode == O_WRONLY) subject.peer.reset(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  subject.fd.reset(open(path.c_str(), Mode | O_NONBLOCK));
  fcntl(subject.fd, F_SETFL, 0);
  if (Mode != O_WRONLY && HasPeer) subject.peer.reset(open(path.c_str(), O_RDWR));
}

/// A terminal with this VMIN, or a canonical one if it is negative.
template <int Least, bool IsMaster = false>
void make_terminal(Subject& subject) {
  const Terminal terminal;
  if (Least >= 0) terminal.make_raw(static_cast<cc_t>(Least));
  IsMaster ? subject.take(terminal.master, terminal.slave)
           : subject.take(terminal.slave, terminal.master);
}

template <int Family>
void make_listener(Subject& subject) {
  subject.fd.reset(socket(Family, SOCK_STREAM, 0));
  const Address loopback = Address::loopback();
  const sockaddr any_name{.sa_family = AF_UNIX, .sa_data{}};
  EXPECT_EQ(Family == AF_UNIX ? bind(subject.fd, &any_name, sizeof any_name.sa_family)
                              : bind(subject.fd, loopback.data(), loopback.size()),
            0);
  listen(subject.fd, 1);
  subject.feed = [&subject] {
    sockaddr_storage storage{};
    auto* const name = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    getsockname(subject.fd, name, &size);
    subject.peer.reset(socket(Family, SOCK_STREAM, 0));
    EXPECT_EQ(connect(subject.peer, name, size), 0);
  };
}

void make_counter(Subject& subject) {
  subject.fd.reset(eventfd(0, 0));
  subject.feed = [&subject] { eventfd_write(subject.fd, 1); };
}

void make_timer(Subject& subject) {
  subject.fd.reset(timerfd_create(CLOCK_MONOTONIC, 0));
  subject.feed = [&subject] {
    const itimerspec soon{.it_interval{}, .it_value{.tv_sec = 0, .tv_nsec = 1}};
    timerfd_settime(subject.fd, 0, &soon, nullptr);
  };
}

void make_epoll_set(Subject& subject) {
  subject.fd.reset(epoll_create1(0));
  subject.peer.reset(eventfd(1, 0));
  subject.feed = [&subject] {
    epoll_event event{.events = EPOLLIN, .data{}};
    epoll_ctl(subject.fd, EPOLL_CTL_ADD, subject.peer, &event);
  };
}

int file_of(std::size_t size) {
  const int fd = memfd_create("file", 0);
  EXPECT_EQ(ftruncate(fd, static_cast<off_t>(size)), 0);
  return fd;
}

constexpr int kDuplex = reads_peer | writes_peer;
constexpr int kStream = kDuplex | shuts_down | hangs_up | splices;
constexpr int kPipe = hangs_up | splices;

const std::vector<Kind> kinds{
    {"a local stream", kStream | fills, make_pair<SOCK_STREAM>},
    {"a TCP connection", kStream, make_tcp},
    {"local packets", kDuplex | messages | fills | shuts_down | hangs_up,
     make_pair<SOCK_SEQPACKET>},
    {"local datagrams", kDuplex | messages | fills | shuts_down, make_pair<SOCK_DGRAM>},
    {"UDP", kDuplex | messages | shuts_down | hangs_up, make_udp},
    {"a pipe's reader", reads_peer | kPipe, make_pair<Ends::kPipe>},
    {"a pipe's writer", writes_peer | fills | kPipe,
     [](Subject& subject) {
       const Ends ends(Ends::kPipe);
       subject.take(ends.far, ends.near);
     }},
    {"a named pipe's reader", reads_peer | kPipe, make_fifo<O_RDONLY, true>},
    {"a named pipe's writer", writes_peer | fills | kPipe, make_fifo<O_WRONLY, true>},
    {"a named pipe with no writer", splices, make_fifo<O_RDONLY, false>},
    {"a canonical terminal", kDuplex, make_terminal<-1>},
    {"a raw terminal", kDuplex, make_terminal<1>},
    {"a raw terminal with VMIN 0", kDuplex, make_terminal<0>},
    {"a raw terminal with VMIN 3", kDuplex, make_terminal<3>},
    {"a terminal's master", kDuplex, make_terminal<0, true>},
    {"a TCP listener", shuts_down | splices, make_listener<AF_INET>},
    {"a local listener", shuts_down | splices, make_listener<AF_UNIX>},
    {"an unconnected TCP socket", splices,
     [](Subject& subject) { subject.fd.reset(socket(AF_INET, SOCK_STREAM, 0)); }},
    {"an unconnected local socket", splices,
     [](Subject& subject) { subject.fd.reset(socket(AF_UNIX, SOCK_STREAM, 0)); }},
    {"an eventfd", 0, make_counter},
    {"a timerfd", 0, make_timer},
    {"an epoll set", 0, make_epoll_set},
    {"a file", splices, [](Subject& subject) { subject.fd.reset(file_of(6)); }},
    {"a directory", splices, [](Subject& subject) { subject.fd.reset(open("/", O_RDONLY)); }},
    {"a path", splices, [](Subject& subject) { subject.fd.reset(open("/dev/null", O_PATH)); }},
    {"/dev/full", splices, [](Subject& subject) { subject.fd.reset(open("/dev/full", O_RDWR)); }},
    {"no descriptor", splices, [](Subject& /*subject*/) {}}};

/// A state that a descriptor is put in, or an event that ends a call on it.
struct Change {
  const char* name;
  /// The traits that it needs.
  int needs;
  void (*make)(Subject&);
};

void put_input(Subject& subject) {
  EXPECT_EQ(write(subject.peer, "ab\n", 3), 3);
  subject.await(POLLIN);
}

void fill(Subject& subject) {
  fcntl(subject.fd, F_SETFL, O_NONBLOCK);
  const std::string block(PIPE_BUF, 'x');
  while (write(subject.fd, block.data(), block.size()) > 0) {
  }
  fcntl(subject.fd, F_SETFL, 0);
}

void hang_up(Subject& subject) {
  subject.hang_up();
  subject.await(0);
}

void shut_down(Subject& subject) { shutdown(subject.fd, SHUT_RDWR); }

const std::vector<Change> states{
    {"idle", 0, [](Subject& /*subject*/) {}},
    {"non-blocking", 0, [](Subject& subject) { fcntl(subject.fd, F_SETFL, O_NONBLOCK); }},
    {"with some input", reads_peer, put_input},
    {"full", fills, fill},
    {"shut down", shuts_down, shut_down},
    {"hung up", hangs_up, hang_up},
    {"hung up after some input", reads_peer | hangs_up,
     [](Subject& subject) { put_input(subject), hang_up(subject); }}};

/// The first of these gives input and takes output: see serve().
const std::vector<Change> endings{
    {"served", 0, nullptr},
    {"shut down", shuts_down, shut_down},
    {"hung up", hangs_up, [](Subject& subject) { subject.hang_up(); }}};

std::string text_of(ssize_t result) {
  return result < 0 ? std::generic_category().message(errno) : std::to_string(result);
}

/// A buffer for input, in two pieces.
struct Room {
  [[nodiscard]] std::string after(ssize_t result) const {
    return text_of(result) + " '" + bytes.c_str() + "'";
  }

  std::string bytes = std::string(kLine.size(), '\0');
  std::array<iovec, 2> pieces{iovec{bytes.data(), 4}, iovec{bytes.data() + 4, 4}};
  std::array<mmsghdr, 2> halves{mmsghdr{message_of({&pieces[0], 1}), 0},
                                mmsghdr{message_of({&pieces[1], 1}), 0}};
  msghdr message = message_of(pieces);
};

/// How much of a large write gets through before an error is a matter of chance.
std::string share_of(ssize_t result, std::size_t size) {
  return result <= 0 ? text_of(result) : std::cmp_equal(result, size) ? "all" : "some";
}

std::string receive_with(int fd, int flags) {
  Room room;
  return room.after(recv(fd, room.bytes.data(), room.bytes.size(), flags));
}

template <std::size_t Size>
std::string read_some(int fd) {
  Room room;
  return room.after(read(fd, room.bytes.data(), Size));
}

template <std::size_t Size>
std::string write_some(int fd) {
  return share_of(write(fd, std::string(Size, '\1').data(), Size), Size);
}

template <std::size_t Size>
std::string send_a_file(int fd) {
  const Raw file(file_of(Size));
  off_t offset = 0;
  const ssize_t result = sendfile(fd, file, &offset, Size + 1);
  // A pipe takes only what fits at once, or on old kernels everything.
  if (result > 0 && lseek(fd, 0, SEEK_CUR) < 0 && fcntl(fd, F_GETPIPE_SZ) > 0) return "some";
  return share_of(result, Size) + (offset == std::max<ssize_t>(result, 0) ? "" : ", wrong offset");
}

std::string splice_from(int fd) {
  const Ends pipe(Ends::kPipe);
  Room room;
  const ssize_t result = splice(fd, nullptr, pipe.far, nullptr, room.bytes.size(), 0);
  return room.after(result > 0 ? read(pipe.near, room.bytes.data(), room.bytes.size()) : result);
}

std::string splice_to(int fd) {
  const Ends pipe(Ends::kPipe);
  pipe.put(kLine);
  return text_of(splice(pipe.near, nullptr, fd, nullptr, kLarge, 0));
}

struct Call {
  const char* name;
  int needs;
  std::string (*make)(int fd);
};

const std::vector<Call> calls{
    {"read", 0, read_some<kLine.size()>},
    {"read of one byte", reads_peer, read_some<1>},
    {"read of nothing", 0, read_some<0>},
    {"readv", 0,
     [](int fd) {
       const Room room;
       return room.after(readv(fd, room.pieces.data(), 2));
     }},
    {"recv", 0, [](int fd) { return receive_with(fd, 0); }},
    {"recv with MSG_PEEK", 0, [](int fd) { return receive_with(fd, MSG_PEEK); }},
    {"recv with MSG_WAITALL", 0, [](int fd) { return receive_with(fd, MSG_WAITALL); }},
    {"recv with both", 0, [](int fd) { return receive_with(fd, MSG_PEEK | MSG_WAITALL); }},
    {"recv of nothing", fills, [](int fd) { return text_of(recv(fd, nullptr, 0, 0)); }},
    {"recvmsg with MSG_WAITALL and ancillary data", 0,
     [](int fd) {
       Room room;
       std::array<char, 64> control{};
       room.message.msg_control = control.data();
       room.message.msg_controllen = control.size();
       return room.after(recvmsg(fd, &room.message, MSG_WAITALL));
     }},
    {"recvmmsg", 0,
     [](int fd) {
       Room room;
       return room.after(recvmmsg(fd, room.halves.data(), 2, 0, nullptr));
     }},
    {"recvmmsg with no time", 0,
     [](int fd) {
       Room room;
       timespec none{};
       return room.after(recvmmsg(fd, room.halves.data(), 2, 0, &none));
     }},
    {"splice from it", splices, splice_from},
    {"accept", 0,
     [](int fd) { return text_of(std::min<int>(Raw(accept(fd, nullptr, nullptr)), 0)); }},
    {"accept4 with bad flags", 0,
     [](int fd) { return text_of(accept4(fd, nullptr, nullptr, -1)); }},
    {"epoll_wait", 0,
     [](int fd) {
       epoll_event event{};
       return text_of(epoll_wait(fd, &event, 1, -1));
     }},
    {"poll", reads_peer,
     [](int fd) {
       pollfd entry{.fd = fd, .events = POLLIN, .revents = 0};
       return text_of(poll(&entry, 1, -1));
     }},
    {"select", writes_peer,
     [](int fd) {
       fd_set writing;
       FD_ZERO(&writing);
       FD_SET(fd, &writing);
       fd_set reading = writing;
       return text_of(std::min(::select(fd + 1, &reading, &writing, nullptr, nullptr), 1));
     }},
    {"write", 0, write_some<kLine.size()>},
    {"write of nothing", 0, write_some<0>},
    {"large write", 0, write_some<kLarge>},
    {"writev", writes_peer, [](int fd) { return text_of(writev(fd, Room().pieces.data(), 2)); }},
    {"sendmsg", 0,
     [](int fd) {
       const Room room;
       return text_of(sendmsg(fd, &room.message, 0));
     }},
    {"sendmmsg", 0, [](int fd) { return text_of(sendmmsg(fd, Room().halves.data(), 2, 0)); }},
    {"sendfile", splices, send_a_file<kLine.size()>},
    {"large sendfile", splices, send_a_file<kLarge>},
    {"splice to it", splices, splice_to}};

/// A call that runs beside its maker.
class Running {
 public:
  explicit Running(const std::function<std::string()>& call)
      : beside_([this, call] {
          thread_ = gettid();
          answer_ = call();
          is_done_ = true;
        }) {}

  /// Returns once the call has either ended or begun to wait.
  [[nodiscard]] bool waits() const {
    if (current_processor()) {
      sleep_for(20ms);
    } else {
      while (!is_done_ && !is_asleep_in_the_call()) std::this_thread::yield();
    }
    return !is_done_;
  }

  std::string answer(const std::function<void()>& meanwhile) {
    for (; !is_done_; usleep(1)) meanwhile();
    return answer_;
  }

 private:
  [[nodiscard]] bool is_asleep_in_the_call() const {
    const std::string folder = "/proc/self/task/" + std::to_string(thread_) + "/";
    const auto sleeping_call = [&] {
      long number = -1;
      return std::ifstream(folder + "syscall") >> number && number != SYS_futex ? number : -1;
    };
    const long before = sleeping_call();
    std::string status;
    std::getline(std::ifstream(folder + "stat"), status);
    return before >= 0 && status.find(") S ") != std::string::npos && sleeping_call() == before;
  }

  std::atomic<pid_t> thread_{0};
  std::atomic<bool> is_done_{false};
  std::string answer_;
  Beside beside_;
};

/// Gives the descriptor input, and takes its output until the call has ended.
std::string serve(const Kind& kind, Subject& subject, Running& call) {
  subject.feed();
  const bool takes_output = (kind.traits & writes_peer) != 0;
  if ((kind.traits & reads_peer) != 0) {
    for (int left = (kind.traits & messages) != 0 ? 2 : 1; left > 0; --left) {
      EXPECT_EQ(write(subject.peer, kLine.data(), kLine.size()), std::ssize(kLine));
    }
  }
  if (takes_output) fcntl(subject.peer, F_SETFL, O_NONBLOCK);
  std::string output(takes_output ? kLarge : 0, '\0');
  return call.answer([&] {
    while (takes_output && read(subject.peer, output.data(), output.size()) > 0) {
    }
  });
}

/// One line for each case.
std::vector<std::string> answers_of(const Kind& kind) {
  std::vector<std::string> lines;
  const auto allows = [&](int needs) { return (kind.traits & needs) == needs; };
  for (const Change& state : states) {
    for (const Call& call : calls) {
      for (const Change& ending : endings) {
        if (!allows(state.needs | call.needs | ending.needs)) continue;
        Subject subject;
        kind.make(subject);
        state.make(subject);
        std::string& line = lines.emplace_back(std::string(state.name) + ": " + call.name);
        Running running([&] { return call.make(subject.fd); });
        if (!running.waits()) {
          line += " gives " + running.answer([] {});
          break;
        }
        line += std::string(" waits, is ") + ending.name + ", and gives ";
        if (ending.make != nullptr) ending.make(subject);
        line += ending.make != nullptr ? running.answer([] {}) : serve(kind, subject, running);
      }
    }
  }
  return lines;
}

PLAIN_TEST(HookedCalls, GiveTheKernelsAnswerOnEveryKindOfDescriptor) {
  if (kEmulated || !std::ifstream("/proc/self/syscall")) {
    GTEST_SKIP() << "cannot tell whether a thread waits in the kernel";
  }
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  for (const Kind& kind : kinds) {
    const std::vector<std::string> expected = answers_of(kind);
    std::vector<std::string> found;
    run({.processors = 1, .virtual_time = true}, [&] { found = answers_of(kind); });
    EXPECT_EQ(found.size(), expected.size()) << kind.name;
    for (std::size_t index = 0; index < std::min(found.size(), expected.size()); ++index) {
      EXPECT_EQ(found[index], expected[index]) << kind.name;
    }
  }
  std::signal(SIGPIPE, before);
}

/// The sender polls as writable all the while, so a hook that trusted that would spin.
VIRTUAL_TEST(HookedCalls, ADatagramForAFullLocalSocketWaitsForRoom) {
  const Raw receiver(socket(AF_UNIX, SOCK_DGRAM, 0));
  const Address name = Address::local("@sinew-hook-full-" + std::to_string(getpid()));
  ASSERT_EQ(bind(receiver, name.data(), name.size()), 0);
  const auto send_from_new_socket = [&](int flags) {
    return sendto(Raw(socket(AF_UNIX, SOCK_DGRAM, 0)), "x", 1, flags, name.data(), name.size());
  };
  while (send_from_new_socket(MSG_DONTWAIT) == 1) {
  }
  const Beside reader([&] { sleep_for(10s), read_byte(receiver); });
  EXPECT_EQ(send_from_new_socket(0), 1);
  EXPECT_GE(now(), TimePoint(10s));
  EXPECT_LE(now(), TimePoint(10s + 51ms));
}

}  // namespace
}  // namespace sinew::test::kernel
