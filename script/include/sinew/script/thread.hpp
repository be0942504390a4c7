// What a program's thread can do. docs/robots/scripts.md gives the rules in full.
#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/script/options.hpp>
#include <sinew/script/signal.hpp>
#include <sinew/select.hpp>
#include <sinew/wait_queue.hpp>
#include <string_view>

namespace sinew::hal {
class Robot;
}

namespace sinew::script {

class ThreadTable;
struct ThreadSlot;

/// The function that a thread runs.
using Body = std::function<void(Thread&)>;
/// Any value that can be copied. The receiver gets its own.
using Message = std::any;

/// One named thread of a program. It is passed to the thread's body, and only that body's task may
/// use it.
/// A thread that has been killed, or whose program is ending, is a cancelled task. Its calls here
/// do nothing, and throw Cancelled wherever a wait would. A call that would exceed one of the
/// program's Limits throws std::length_error.
class Thread {
 public:
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  [[nodiscard]] const std::string& name() const noexcept;
  [[nodiscard]] hal::Robot& robot() const noexcept;
  [[nodiscard]] const ProgramOptions& options() const noexcept;
  [[nodiscard]] std::size_t stack_size() const noexcept { return options().stack_size; }
  /// Storage for what must last from one direct command to the next, or must serve handlers after
  /// the body has returned. It is destroyed on the thread's task, after the handlers.
  [[nodiscard]] std::any& attachment() noexcept { return attachment_; }

  /// Starts a thread; the caller keeps running. If a thread of that name is already running, the
  /// program fails, with `call` as the error's location.
  void start(std::string_view name, Body body, const Location& call = {});
  /// Cancels a thread, which may be this one, and frees its name at once. If the name has never
  /// been started, its next start is dropped.
  void kill(std::string_view name);
  /// The message waits for whichever thread next receives under that name.
  void send(std::string_view name, Message message);

  class [[nodiscard]] Joining final : public QueuedOperation {
   public:
    bool attempt() override;
    bool enlist() noexcept override;
    [[nodiscard]] Awaited awaited() const noexcept override;
    /// A thread that was killed just after its join had completed goes no further.
    void result() const;

   private:
    friend ThreadTable;
    friend Thread;
    Joining(Thread& joiner, ThreadSlot& target) noexcept;

    Thread* joiner_;
    ThreadSlot* target_;
  };

  class [[nodiscard]] Receiving final : public QueuedOperation {
   public:
    bool attempt() override;
    bool enlist() noexcept override;
    [[nodiscard]] Awaited awaited() const noexcept override;
    Message result() noexcept { return std::move(message_); }

   private:
    friend Thread;
    explicit Receiving(Thread& receiver) noexcept;

    Thread* receiver_;
    Message message_;
  };

  /// Waits until a thread of that name has started and ended.
  /// If every thread waits in join() or receive(), the program ends as deadlocked. A wait that has
  /// a timeout, or is part of a select, does not count.
  void join(std::string_view name);
  /// False if the time ran out.
  [[nodiscard]] bool join(std::string_view name, AnyDuration timeout);
  Joining joining(std::string_view name);

  /// Waits for the oldest message to this thread's name.
  Message receive();
  [[nodiscard]] std::optional<Message> receive(AnyDuration timeout);
  [[nodiscard]] std::optional<Message> try_receive();
  Receiving receiving() noexcept { return Receiving(*this); }

  /// Makes this thread call `handler` for each emission from now on. The calls are made within
  /// wait(), serve_until() and run_handlers(). Returns a number for disconnect(). The connection
  /// also ends with the thread.
  std::uint64_t connect(std::shared_ptr<Signal> signal, Handler handler);
  /// Drops the connection's queued calls too. Returns false if there is no such connection.
  bool disconnect(std::uint64_t connection) noexcept;
  [[nodiscard]] bool has_handlers() const noexcept;
  /// A timer that has not been started.
  [[nodiscard]] std::shared_ptr<Timer> timer(AnyDuration interval);

  /// Completes once a handler is due.
  class [[nodiscard]] Signalled final : public QueuedOperation {
   public:
    bool attempt() override;
    bool enlist() noexcept override;
    [[nodiscard]] Awaited awaited() const noexcept override {
      return {.action = "for a script's signal", .needs_nobody = true};
    }
    void result() const noexcept {}

   private:
    friend Thread;
    explicit Signalled(Handlers& handlers) noexcept;

    Handlers* handlers_;
  };

  Signalled signalled();
  /// Calls the handlers that are due, and passes on what they throw. While one handler waits,
  /// others may run inside it, but a timer's handler is never entered twice.
  void run_handlers();
  /// Sleeps, and runs handlers meanwhile. With a length of zero it yields, and runs the handlers
  /// that are due.
  void wait(AnyDuration length);
  /// Waits for the operation that `make()` returns, and returns its result. Whenever handlers
  /// become due first, it runs them, and then waits for a new operation from `make()`.
  template <class Make>
  auto serve_until(Make make) {
    while (true) {
      auto operation = make();
      Signalled interruption = signalled();
      std::array<Operation*, 2> both{&operation, &interruption};
      if (&wait_any(both) == &operation) return operation.result();
      run_handlers();
    }
  }

  /// From now on the program lasts until a quit or a stop, and a thread whose body returns lingers.
  void enter_event_mode();
  /// Is called when the body has returned. From then on the thread counts as finished, and its name
  /// is free. In event mode it then *lingers*: it goes on running its handlers, for as long as it
  /// has any and its name is not killed.
  void linger();

  /// Passes `text` to ProgramOptions::output, which may make the thread wait.
  void print(std::string_view text);
  /// Passes a warning to ProgramOptions::notice, unless the same one has been given before.
  void notice(const std::string& line);
  /// Ends the whole program, as a success.
  void quit();
  /// Ends the whole program as if the body had thrown `error`.
  void fail(const Error& error);

  /// Whether this thread is being cancelled because of an error or a deadlock, and has not yet told
  /// the report what it was doing.
  [[nodiscard]] bool should_report_activity() const;
  /// Adds that to the report. `doing` follows the word "was", as "in wait(10)" does, and `place` is
  /// lines of detail. Further calls do nothing.
  void report_activity(std::string doing, std::vector<std::string> place);

  /// While this exists, ProgramOptions::timeline shows the thread in that state. The waits of this
  /// class make their own. `detail` must outlive it.
  class [[nodiscard]] InState {
   public:
    InState(Thread& thread, hal::Timeline::State state, std::string_view detail = {})
        : thread_(thread), outer_(std::exchange(thread.state_, {state, detail})) {
      if (thread_.timeline_ != nullptr) thread_.show_state();
    }
    InState(const InState&) = delete;
    InState& operator=(const InState&) = delete;
    ~InState() {
      thread_.state_ = outer_;
      if (thread_.timeline_ != nullptr) thread_.show_state();
    }

   private:
    Thread& thread_;
    std::pair<hal::Timeline::State, std::string_view> outer_;
  };

 private:
  friend Program;
  friend ThreadTable;
  Thread(Program& program, ThreadSlot& slot, std::uint64_t generation) noexcept;

  [[nodiscard]] ThreadTable& table() const noexcept;
  [[nodiscard]] Handlers& handlers();
  /// Whether this is still the running thread of its name: it has not finished or been killed.
  [[nodiscard]] bool holds_name() const noexcept;
  /// Whether it holds its name or lingers, in a program that is not ending.
  [[nodiscard]] bool alive() const noexcept;
  /// Like alive(), but throws Cancelled instead of returning false, unless a Shield prevents that.
  [[nodiscard]] bool may_act() const;
  /// Tells the timeline, which must exist, of `state_`.
  void show_state() const;
  /// Waits for a join of `target`, or for a message if that is null, and detects deadlock.
  template <class Op>
  auto wait_for_others(Op operation, const ThreadSlot* target);

  Program& program_;
  ThreadSlot& slot_;
  /// Tells this thread from earlier and later threads of the same name.
  std::uint64_t generation_;
  hal::Timeline* const timeline_;
  std::pair<hal::Timeline::State, std::string_view> state_{hal::Timeline::State::ended, {}};
  bool lingers_ = false;
  bool has_reported_activity_ = false;
  std::any attachment_;
  std::unique_ptr<Handlers> handlers_;  // made when first needed
};

}  // namespace sinew::script
