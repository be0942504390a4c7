// One thread's connections to signals, and the queue of handler calls that are due.
//
// Emitters and the thread share a processor, so this state needs no lock; `lock` is only there
// because the wait queue requires one. A call is taken off the queue before it runs, and keeps its
// connection alive, so a handler may connect, disconnect, emit and wait.
#pragma once

#include <deque>
#include <map>
#include <sinew/script/program.hpp>

namespace sinew::script {

/// One handler, connected to one signal.
struct Connection : std::enable_shared_from_this<Connection> {
  [[nodiscard]] bool is_busy() const noexcept { return queued + running > 0; }

  Handlers* owner = nullptr;
  std::shared_ptr<Signal> signal;
  std::list<Connection*>::iterator place;  // in Signal::connections_
  Handler handler;
  /// How many calls of the handler are queued, and how many have begun and not yet returned.
  std::size_t queued = 0;
  std::size_t running = 0;
};

class Handlers {
 public:
  explicit Handlers(Program& program) noexcept : program_(program) {}
  Handlers(const Handlers&) = delete;
  Handlers& operator=(const Handlers&) = delete;
  ~Handlers();

  std::uint64_t connect(std::shared_ptr<Signal> signal, Handler handler);
  bool disconnect(std::uint64_t id) noexcept;
  [[nodiscard]] bool connected() const noexcept { return !connections_.empty(); }

  /// Queues a call. If the queue is full, it drops the oldest one.
  void post(Connection& connection, const Data& arguments);
  /// Drops the calls that are queued for the connection.
  void retract(Connection& connection) noexcept;

  /// Whether run() would call anything.
  [[nodiscard]] bool due() const noexcept { return !calls_.empty() && depth_ < kMaxNesting; }
  /// Makes the calls that are queued now. Calls that arrive meanwhile stay queued, so this returns
  /// however slow the handlers are.
  void run();

  Lock lock;
  WaitQueue waiters;

 private:
  /// A handler that waits lets others run inside it, and this limits that nesting. People write two
  /// or three levels. Without a limit, a handler that waits for longer than its signal's period
  /// would nest until the stack was full.
  static constexpr std::size_t kMaxNesting = 32;

  struct Call {
    std::shared_ptr<Connection> connection;
    Data arguments;
    /// Calls are numbered in the order in which they were queued.
    std::uint64_t number;
  };

  void detach(Connection& connection) noexcept;
  Call take_first() noexcept;

  Program& program_;
  std::map<std::uint64_t, std::shared_ptr<Connection>> connections_;
  std::uint64_t last_id_ = 0;
  std::deque<Call> calls_;
  std::uint64_t last_call_number_ = 0;
  /// How many handlers are running, one inside another.
  std::size_t depth_ = 0;
  /// Whether the notice about dropped calls has been given.
  bool has_overflowed_ = false;
};

}  // namespace sinew::script
