// One thread's connections, and the calls that are due to them.
//
// Emitters and the thread share a processor, so nothing here needs a lock; the one that there is
// serves the wait queue. A call is taken off the queue before it runs, and owns its connection, so
// a handler may connect, disconnect, emit and wait.
#pragma once

#include <deque>
#include <map>
#include <sinew/script/program.hpp>

namespace sinew::script {

struct Connection : std::enable_shared_from_this<Connection> {
  [[nodiscard]] bool is_busy() const noexcept { return queued + running > 0; }

  Handlers* owner = nullptr;
  std::shared_ptr<Signal> signal;
  std::list<Connection*>::iterator place;  // among the signal's
  Handler handler;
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

  void post(Connection& connection, const Data& arguments);
  /// Takes back the calls that are queued for it.
  void retract(Connection& connection) noexcept;

  /// Whether run() would call anything.
  [[nodiscard]] bool due() const noexcept { return !calls_.empty() && depth_ < kDeepest; }
  /// Makes the calls that are queued now. Later ones stay, so this ends however slow they are.
  void run();

  Lock lock;
  WaitQueue waiters;

 private:
  /// Handlers nest inside those that wait. People write two or three levels; a handler that waits
  /// for longer than its signal's period would go on nesting until the stack was full.
  static constexpr std::size_t kDeepest = 32;

  struct Call {
    std::shared_ptr<Connection> connection;
    Data arguments;
    std::uint64_t number;
  };

  void detach(Connection& connection) noexcept;
  Call take_first() noexcept;

  Program& program_;
  std::map<std::uint64_t, std::shared_ptr<Connection>> connections_;
  std::uint64_t connects_ = 0;
  std::deque<Call> calls_;
  std::uint64_t posts_ = 0;
  std::size_t depth_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace sinew::script
