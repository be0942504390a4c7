// One JavaScript thread, as the bindings see it: its engine, its waits, its handlers and errors.
#pragma once

#include "api/time_slicer.hpp"
#include "js/thread/connections.hpp"
#include "js/thread/loaded_program.hpp"

namespace sinew::js {

class DefinitionPass;
class TopLevel;

/// It is its thread's attachment, and so lasts for as long as handlers or direct commands can come.
class Session {
 public:
  /// Makes the session of `thread`, with all that programs see of the host.
  static Session& open(script::Thread& thread, std::shared_ptr<Shared> shared);
  /// Null if the thread has none.
  [[nodiscard]] static Session* of(script::Thread& thread) noexcept;

  Session(script::Thread& thread, std::shared_ptr<Shared> shared);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] script::Thread& thread() const noexcept { return thread_; }
  [[nodiscard]] Shared& shared() const noexcept { return *shared_; }
  [[nodiscard]] const std::shared_ptr<Shared>& shared_owner() const noexcept { return shared_; }
  [[nodiscard]] Engine& engine() noexcept { return engine_; }
  [[nodiscard]] Hosts& hosts() noexcept { return hosts_; }
  [[nodiscard]] Connections& connections() noexcept { return connections_; }
  /// Gives the program a global name. It may declare the same name again.
  void define(std::string_view name, Value value);

  /// Enough to recognise a command or a file by.
  static constexpr std::size_t kLongestRemark = 400;
  /// Tells the program's author of a call that TRIK's runtime would pass over in silence.
  void remark(std::string_view line);
  /// Calls remark().
  [[nodiscard]] Remark remarker() { return std::bind_front(&Session::remark, this); }
  /// Passes text to the program's output. Throws std::length_error past Options::print_limit.
  void print(std::string_view text);
  /// For a call that keeps the host busy without waiting: it takes a whole turn of virtual time.
  void charge_turn() noexcept { pace_.owe(Pace::kTurn); }

  /// Whether the top level is being run only for its definitions.
  [[nodiscard]] bool defining() const noexcept;
  /// The same, for a call that would wait for input and goes without it there.
  [[nodiscard]] bool misses_input() const noexcept;
  /// Null unless the thread is running a file.
  TopLevel* top_level = nullptr;
  /// How the thread was started, as a line for errors. Empty for the main one.
  std::string entry;

  /// Sleeps, while this thread's handlers and promise jobs run.
  void wait(Duration length);
  /// Runs the handlers that are due, in the middle of the program's code.
  void run_handlers();
  /// Runs promise jobs. If `result` is a promise, it then runs handlers until that has settled, or
  /// there are none.
  void settle(const Value& result);

  /// What the language's own toString() gives for a function, which includes the marks.
  [[nodiscard]] Value edited_text_of(const Value& function) const {
    return function_to_string_.call(function, {});
  }
  /// The calls that have led to the present one.
  [[nodiscard]] Trace trace_here();
  /// Gives an object on which the program notes the value that it is about to throw.
  Value note_throw();
  /// Takes the engine's pending exception.
  [[nodiscard]] script::Error uncaught_error();
  /// While the thread is being cancelled: tells the program's report, if there is one, that it was
  /// `doing` this, and where.
  void testify(const std::function<std::string()>& doing);
  /// Calls `code`, and throws script::Error in place of Thrown.
  template <class Code>
  void guard(Code code) {
    try {
      code();
    } catch (const Thrown&) {
      throw uncaught_error();
    }
  }

 private:
  static Value dispatch(const Call& call);
  Value dispatch_in_pass(DefinitionPass& pass, const Call& call);
  [[nodiscard]] DefinitionPass* pass() const noexcept;
  Value invoke(const Call& call);
  void take_turn();
  void interrupt();
  [[noreturn]] void fail_for_memory();
  [[nodiscard]] bool takes_signals() const noexcept;
  void handle(const Receiver& receiver, const script::Data& arguments);
  void run_jobs();
  [[nodiscard]] Trace trace_to(const Value& thrown) const;
  [[nodiscard]] Trace own_part(Trace trace) const;
  [[nodiscard]] script::Error error_at(const Trace& trace, const std::string& message) const;

  script::Thread& thread_;
  const std::shared_ptr<Shared> shared_;
  Pace pace_;
  Engine engine_;
  Hosts hosts_;
  Value error_constructor_;   // the original, whatever the program does with the name
  Value function_to_string_;  // likewise
  Value last_throw_;          // an Error made at the latest `throw`, which holds what was thrown
  Connections connections_;
  /// The latest call that failed in the host, and its message.
  std::string failed_call_;
  std::string failure_;

  std::optional<TimePoint> handler_began_;  // the innermost
  /// Promise jobs run only where the program has chosen to wait, and never inside one another.
  bool jobs_may_run_ = true;
  TimePoint jobs_until_ = TimePoint::max();
};

}  // namespace sinew::js
