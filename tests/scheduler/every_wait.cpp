#include "every_wait.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>

#include "io/io_helpers.hpp"
#include "support/task_kind.hpp"

namespace sinew::test::waits {
namespace {

/// `Self` has operation(). It may have call(), which is the plain form of that, and take(), which
/// is given the result of either.
template <class Self, class Base = Awaited>
struct Row : Base {  // NOLINT(bugprone-crtp-constructor-accessibility)
  Async<> await(TaskKind kind) final {
    if constexpr (std::is_void_v<decltype(self().operation().result())>) {
      if (kind == TaskKind::stackless) co_await self().operation();
      if (kind == TaskKind::stackful) self().call();
      self().take();
    } else if (kind == TaskKind::stackless) {
      self().take(co_await self().operation());
    } else {
      self().take(self().call());
    }
  }
  Async<bool> beats_a_second(TaskKind kind) final {
    const auto lose = [] { return false; };
    co_return co_await select_as(kind, on(self().operation(), win()), on(after(1s), lose));
  }
  void offer(Selector& selector) final { selector.on(self().operation(), win()); }
  [[nodiscard]] bool sends() const final {
    return decltype(std::declval<Self&>().operation())::kSends;
  }

  auto call() { return wait(self().operation()); }
  void take(const auto&... /*result*/) {}

 private:
  Self& self() { return static_cast<Self&>(*this); }
  auto win() {
    return [this](const auto&... result) -> bool { return self().take(result...), true; };
  }
};

struct Value final : Row<Value> {
  auto operation() { return channel.receiving(); }
  auto call() { return channel.recv(); }
  static void take(std::optional<int> value) { EXPECT_EQ(value, 7); }
  void release() override { channel.try_send(7); }
  Channel<int> channel{1};
};

struct Room final : Row<Room> {
  Room() { channel.try_send(0); }
  auto operation() { return channel.sending(1); }
  bool call() { return channel.send(1); }
  static void take(bool is_sent) { EXPECT_TRUE(is_sent); }
  void release() override { channel.try_recv(); }
  Channel<int> channel{1};
};

struct Closing final : Row<Closing> {
  auto operation() { return channel.receiving(); }
  std::optional<int> call() {
    return channel.begin() == channel.end() ? std::nullopt : std::optional(0);
  }
  static void take(std::optional<int> value) { EXPECT_FALSE(value); }
  void release() override { channel.close(); }
  Channel<int> channel;
};

struct Permit final : Row<Permit> {
  auto operation() { return semaphore.acquiring(); }
  void call() { semaphore.acquire(); }
  void release() override { semaphore.release(); }
  Semaphore semaphore;
};

struct Block final : Row<Block> {
  auto operation() { return slab.allocating(); }
  void* call() { return slab.allocate(); }
  void take(void* given) const { EXPECT_EQ(given, block); }
  void release() override { slab.deallocate(block); }
  std::array<std::byte, Slab::buffer_size(8, 1)> buffer{};
  Slab slab{buffer, 8};
  void* block = slab.allocate();
};

struct Zero final : Row<Zero> {
  auto operation() { return group.waiting(); }
  void call() { group.wait(); }
  void release() override { group.done(); }
  WaitGroup group{1};
};

struct Promised final : Row<Promised> {
  auto operation() { return promise.getting(); }
  int call() { return promise.get(); }
  static void take(int value) { EXPECT_EQ(value, 7); }
  void release() override { promise.set_value(7); }
  Promise<int> promise;
};

struct Call final : Row<Call> {
  [[nodiscard]] Event::Waiting operation() const { return next_call; }
  void release() override { event.post(); }
  Event event{kNothing};
  Event::Waiting next_call = event.waiting();
};

/// Has a task that is busy until release().
struct Busy : Awaited {
  void release() final { released.set_value(); }
  void end() {
    task.cancel();
    task.join();
  }
  Promise<> released;
  Task<> task;
};

struct End final : Row<End, Busy> {
  End() {
    task = spawn([this] { released.get(); });
  }
  ~End() override { end(); }
  auto operation() { return task.joining(); }
  void call() { task.join(); }
};

struct Partner final : Row<Partner, Busy> {
  Partner() {
    task = spawn([this] { released.get(), channel.recv(); });
  }
  ~Partner() override { end(); }
  auto operation() { return channel.sending(1); }
  bool call() { return channel.send(1); }
  static void take(bool is_sent) { EXPECT_TRUE(is_sent); }
  Channel<int> channel;
};

struct Children final : Row<Children, Busy> {
  Children() {
    task = scope->spawn([this] { released.get(); });
  }
  ~Children() noexcept override { end(); }
  [[nodiscard]] auto operation() const { return scope->joining(); }
  std::unique_ptr<Scope> scope = std::make_unique<Scope>();
};

template <class Lockable, auto Locking, auto Unlock>
struct Held final : Row<Held<Lockable, Locking, Unlock>, Busy> {
  Held() {
    Promise<> held;
    this->task = spawn([&] {
      const std::lock_guard guard(mutex);
      held.set_value();
      this->released.get();
    });
    held.get();
  }
  ~Held() override { this->end(); }
  auto operation() { return (mutex.*Locking)(); }
  void take() { (mutex.*Unlock)(); }
  Lockable mutex;
};

/// An operation that a user might write: a gate that lets one waiter through for each opening.
class Turnstile final : public Row<Turnstile> {
  struct Passing final : QueuedOperation {
    explicit Passing(Turnstile& owner)
        : QueuedOperation(owner.lock_, owner.waiters_), gate(&owner) {}
    bool attempt() override {
      const Locked locked(gate->lock_);
      if (gate->passed_ < gate->openings_) ticket = ++gate->passed_;
      return ticket != 0;
    }
    bool enlist() noexcept override {
      return enlist_unless([this] { return gate->passed_ < gate->openings_; });
    }
    [[nodiscard]] int result() const { return ticket; }

    Turnstile* gate;
    int ticket = 0;
  };

  Lock lock_;
  WaitQueue waiters_;
  int openings_ = 0;
  int passed_ = 0;

 public:
  Passing operation() { return Passing(*this); }
  static void take(int ticket) { EXPECT_EQ(ticket, 1); }
  void release() override {
    Wakeups wakeups;
    const Locked locked(lock_);
    ++openings_;
    if (auto* const first = static_cast<Passing*>(waiters_.complete_first(wakeups))) {
      first->ticket = ++passed_;
    }
  }
};

// Sockets here are Unix ones, through which data arrives before the sender's call has returned. So
// virtual time cannot pass while it is on its way.

Address unused_address() {
  static std::atomic<int> count{0};
  return Address::local("@sinew-every-wait-" + std::to_string(getpid()) + '-' +
                        std::to_string(++count));
}

struct Byte final : Row<Byte> {
  auto operation() { return pipe.reader.reading(buffer); }
  std::size_t call() { return pipe.reader.read(buffer); }
  void take(std::size_t count) { EXPECT_EQ(std::string_view(buffer.data(), count), "x"); }
  void release() override { EXPECT_EQ(::write(pipe.writer.number(), "x", 1), 1); }
  Pipe pipe;
  std::array<char, 2> buffer{};
};

struct Readable final : Row<Readable> {
  [[nodiscard]] auto operation() const { return pipe.reader.readable(); }
  static void take(short events) { EXPECT_EQ(events, kReadable); }
  void release() override { EXPECT_EQ(::write(pipe.writer.number(), "x", 1), 1); }
  Pipe pipe;
};

struct Line final : Row<Line> {
  Line() { pipe.writer.write("half"); }
  auto operation() { return reader.reading_line(); }
  auto call() { return reader.read_line(); }
  static void take(std::optional<std::string_view> line) { EXPECT_EQ(line, "half"); }
  void release() override { EXPECT_EQ(::write(pipe.writer.number(), "\n", 1), 1); }
  Pipe pipe;
  BufferedReader reader{pipe.reader};
};

struct RoomInAPipe final : Row<RoomInAPipe> {
  RoomInAPipe() {
    fcntl(pipe.writer.number(), F_SETPIPE_SZ, 4096);
    held.resize(fill(pipe.writer));
  }
  [[nodiscard]] auto operation() const { return pipe.writer.writing(held); }
  [[nodiscard]] std::size_t call() const { return pipe.writer.write(held); }
  void take(std::size_t count) const { EXPECT_EQ(count, held.size()); }
  void release() override {
    std::string room(held.size(), 0);
    EXPECT_GT(::read(pipe.reader.number(), room.data(), room.size()), 0);
  }
  Pipe pipe;
  std::string held;
};

struct Caller final : Row<Caller> {
  [[nodiscard]] auto operation() const { return listener.accepting(); }
  [[nodiscard]] Socket call() const { return listener.accept(); }
  static void take(const Socket& socket) { EXPECT_TRUE(socket.is_open()); }
  void release() override {
    const Shield shield;
    Socket::connect(listener.address());
  }
  Listener listener{unused_address()};
};

struct Packet final : Row<Packet> {
  auto operation() { return socket.receiving_from(buffer); }
  Datagram call() { return socket.receive_from(buffer); }
  static void take(const Datagram& datagram) { EXPECT_EQ(datagram.size, 1U); }
  void release() override { socket.send_to("x", address); }
  Address address = unused_address();
  DatagramSocket socket{address};
  std::array<char, 2> buffer{};
};

struct Signal final : Row<Signal> {
  [[nodiscard]] auto operation() const { return signals.receiving(); }
  [[nodiscard]] int call() const { return signals.receive(); }
  static void take(int signal) { EXPECT_EQ(signal, SIGUSR1); }
  /// The handler has run by the time that this returns.
  void release() override {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigset_t before;
    pthread_sigmask(SIG_UNBLOCK, &set, &before);
    raise(SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  SignalSet signals{SIGUSR1};
};

struct Exit final : Row<Exit> {
  [[nodiscard]] auto operation() const { return child.waiting(); }
  [[nodiscard]] ExitStatus call() const { return child.wait(); }
  static void take(ExitStatus status) { EXPECT_EQ(status.signal, SIGKILL); }
  /// The child has died by the time that this returns, unless a waiter has reaped it already.
  void release() override {
    child.send(SIGKILL);
    siginfo_t ignored;
    while (waitid(P_PID, id, &ignored, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
  }
  Process child{{"cat"}, {.input = Stream::pipe}};
  id_t id = static_cast<id_t>(child.id());
};

template <class Made>
std::unique_ptr<Awaited> make() {
  return std::make_unique<Made>();
}

using Table = std::initializer_list<std::pair<const char*, std::unique_ptr<Awaited> (*)()>>;

void for_each_row(Table rows, const Check& check) {
  for (const auto& [name, make_one] : rows) {
    for (const TaskKind kind : kTaskKinds) {
      if (testing::Test::HasFailure()) return;
      check(*make_one(), kind);
      EXPECT_FALSE(testing::Test::HasFailure()) << name_of(kind) << " was awaiting: " << name;
    }
  }
}

}  // namespace

void for_every_wait_in_memory(const Check& check) {
  for_each_row(
      {
          {"recv", make<Value>},
          {"buffered send", make<Room>},
          {"unbuffered send", make<Partner>},
          {"range-for", make<Closing>},
          {"Semaphore", make<Permit>},
          {"Slab", make<Block>},
          {"WaitGroup", make<Zero>},
          {"Promise", make<Promised>},
          {"Event", make<Call>},
          {"Task", make<End>},
          {"Scope", make<Children>},
          {"Mutex", make<Held<Mutex, &Mutex::locking, &Mutex::unlock>>},
          {"writer", make<Held<SharedMutex, &SharedMutex::locking, &SharedMutex::unlock>>},
          {"reader",
           make<Held<SharedMutex, &SharedMutex::locking_shared, &SharedMutex::unlock_shared>>},
          {"a user's operation", make<Turnstile>},
      },
      check);
}

void for_every_wait(const Check& check) {
  for_every_wait_in_memory(check);
  for_each_row(
      {
          {"read", make<Byte>},
          {"readable", make<Readable>},
          {"read_line", make<Line>},
          {"write", make<RoomInAPipe>},
          {"accept", make<Caller>},
          {"receive_from", make<Packet>},
          {"SignalSet", make<Signal>},
          {"Process", make<Exit>},
      },
      check);
}

}  // namespace sinew::test::waits
