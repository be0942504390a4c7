// How a thread runs the program's file: the main thread for its effects, and every other thread in
// a *pass* that is only for its definitions.
#pragma once

#include "engine/copy.hpp"
#include "session/session.hpp"

namespace sinew::js {

class TopLevel {
 public:
  /// What a new thread is given by its starter.
  struct Assignment {
    std::string function;  // an expression
    Copy arguments;
    Copy globals;
    Trace origin;
    std::string entry;  // see Session
  };

  /// The bodies of the main thread and of the others. They throw script::Error.
  static void run_main(script::Thread& thread, std::shared_ptr<Shared> shared);
  static void run_assigned(script::Thread& thread, std::shared_ptr<Shared> shared,
                           Assignment& assignment);

  TopLevel(const TopLevel&) = delete;
  TopLevel& operator=(const TopLevel&) = delete;
  ~TopLevel() { session_.top_level = nullptr; }

  /// `function` is an expression. In a pass, this ends the pass instead, and never returns.
  void start_thread(const std::string& name, std::string function,
                    const std::vector<Value>& arguments);

  /// The hooks of marks.hpp.
  Value resolve_main(Value callee, bool closing);
  void note_entry(int place);

  [[nodiscard]] bool defining() const noexcept { return phase_ == Phase::defining; }
  /// Those of an ended pass that lie under the thread's function.
  [[nodiscard]] std::size_t pass_frames() const noexcept { return pass_frames_; }

  // These throw script::Error for a pass that does not end, once they know a good line to name.

  /// At an interrupt. Gives true to have the engine throw.
  bool watch_pass();
  /// At a call of the host.
  void check_pass();
  /// When an exception has ended it.
  void check_pass_ended_at(const Trace& trace) const;

 private:
  enum class Phase : std::uint8_t {
    top_level,  // of the main thread, which has not yet called `main`
    defining,
    running,
  };

  TopLevel(Session& session, Assignment* assignment) noexcept;

  void run(void (TopLevel::*body)());
  void run_top_level_and_main();
  void watch_assignments_to_main();
  Value find_main();
  [[nodiscard]] bool has_run(const Value& function) const;
  void note_top_level_time() noexcept;

  [[nodiscard]] Copy copy_globals();
  void define_and_run();
  void protect_constants();
  void run_assignment();
  [[noreturn]] void throw_endless_pass(const Trace& trace) const;

  Session& session_;
  Engine& engine_;
  Shared& shared_;
  Assignment* const assignment_;  // null for the main thread
  Phase phase_;
  std::set<int> entered_;  // the marked functions that the top level has run
  bool has_computed_ = false;
  int overdue_interrupts_ = 0;  // since the pass ran out of time
  Trace overdue_trace_;
  std::size_t pass_frames_ = 0;
};

}  // namespace sinew::js
