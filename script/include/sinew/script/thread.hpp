// What a program's thread can do. docs/scripts.md gives the rules in full.
#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/script/outcome.hpp>
#include <sinew/wait_queue.hpp>
#include <string_view>

namespace sinew::hal {
class Robot;
}

namespace sinew::script {

class Program;
class Roster;
class Thread;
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
  ~Thread() = default;

  [[nodiscard]] const std::string& name() const noexcept;
  [[nodiscard]] hal::Robot& robot() const noexcept;
  [[nodiscard]] std::size_t stack_size() const noexcept;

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

  /// Passes `text` to the program's output.
  void print(std::string_view text);
  /// Ends the whole program, as a success.
  void quit();

 private:
  friend Program;
  friend Roster;
  Thread(Program& program, Name& name, std::uint64_t start) noexcept
      : program_(program), name_(name), start_(start) {}

  [[nodiscard]] Roster& roster() const noexcept;
  [[nodiscard]] bool alive() const noexcept;
  [[nodiscard]] bool may_act() const;
  template <class Op>
  auto wait_for_others(Op operation, const Name* target);

  Program& program_;
  Name& name_;
  std::uint64_t start_;  // which of its name's threads it is
};

}  // namespace sinew::script
