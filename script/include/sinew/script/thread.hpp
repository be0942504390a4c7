// What a program's thread can do. docs/scripts.md gives the rules in full.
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

class Roster;
struct Name;

using Body = std::function<void(Thread&)>;
/// Any value that can be copied. The receiver gets its own.
using Message = std::any;

/// Given to a body, for use on that body's task.
///
/// A thread that has been killed, or whose program is ending, is a cancelled task. Its calls here
/// do nothing, and throw Cancelled wherever a wait would. A call that would pass one of the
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
  /// For what must last from one direct command to the next, or serve handlers after the body has
  /// returned. It is destroyed on the thread's task, after the handlers.
  [[nodiscard]] std::any& attachment() noexcept { return attachment_; }

  /// Starts a thread, and keeps running. If one of that name is running the program fails, with
  /// `call` as the place.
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
    friend Roster;
    friend Thread;
    Joining(Thread& joiner, Name& target) noexcept;

    Thread* joiner_;
    Name* target_;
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
  ///
  /// If every thread is in this or in receive(), the program ends as deadlocked. A wait that has a
  /// timeout, or is part of a select, does not count.
  void join(std::string_view name);
  /// False if the time ran out.
  [[nodiscard]] bool join(std::string_view name, AnyDuration timeout);
  Joining joining(std::string_view name);

  /// Waits for the oldest message to this thread's name.
  Message receive();
  [[nodiscard]] std::optional<Message> receive(AnyDuration timeout);
  [[nodiscard]] std::optional<Message> try_receive();
  Receiving receiving() noexcept { return Receiving(*this); }

  /// Has this thread call `handler` for each emission from now on, within wait(), serve_until() and
  /// run_handlers(). Gives a number for disconnect(). The thread's end disconnects it too.
  std::uint64_t connect(std::shared_ptr<Signal> signal, Handler handler);
  /// Its queued calls are dropped. False if there is no such connection.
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
  /// Calls the handlers that are due, and passes on what they throw. Others run inside one that
  /// waits, but a timer's is not entered twice.
  void run_handlers();
  /// Sleeps, and runs handlers meanwhile. With no length it yields, and runs those that are due.
  void wait(AnyDuration length);
  /// Waits for the operation that `make()` gives, and returns its result. Whenever handlers are due
  /// first, it runs them and makes another.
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
  /// What follows the return of a body. The thread counts as finished; but in event mode it goes on
  /// to run its handlers, for as long as it has any and nobody kills its name.
  void linger();

  /// Passes `text` to the program's output, which may have it wait.
  void print(std::string_view text);
  /// Passes a remark to ProgramOptions::notice, unless it has been made before.
  void notice(const std::string& line);
  /// Ends the whole program, as a success.
  void quit();
  /// Ends it as if the body had thrown `error`.
  void fail(const Error& error);

  /// Whether this thread is being cancelled by an error or a deadlock, whose report has room to say
  /// what it was doing.
  [[nodiscard]] bool should_testify() const;
  /// Says that, once: `doing` follows "was", as "in wait(10)" does, and `place` is lines of detail.
  void testify(std::string doing, std::vector<std::string> place);

 private:
  friend Program;
  friend Roster;
  Thread(Program& program, Name& name, std::uint64_t start) noexcept;

  [[nodiscard]] Roster& roster() const noexcept;
  [[nodiscard]] Handlers& handlers();
  [[nodiscard]] bool holds_name() const noexcept;
  [[nodiscard]] bool alive() const noexcept;
  [[nodiscard]] bool may_act() const;
  template <class Op>
  auto wait_for_others(Op operation, const Name* target);

  Program& program_;
  Name& name_;
  std::uint64_t start_;  // which of its name's threads it is
  bool lingers_ = false;
  bool has_testified_ = false;
  std::any attachment_;
  std::unique_ptr<Handlers> handlers_;  // made when first needed
};

}  // namespace sinew::script
