// How a thread runs the program's file: the main thread for its effects, and every other thread in
// a DefinitionPass.
#pragma once

#include <climits>

#include "js/thread/definition_pass.hpp"

namespace sinew::js {

class TopLevel {
 public:
  /// What a new thread is given by its starter.
  struct Assignment {
    std::string function;  // an expression
    Copy arguments;
    Copy globals;
    int last_line;  // see DefinitionPass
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

  /// `function` is an expression. In a pass this starts nothing, and may never return.
  void start_thread(const std::string& name, std::string function,
                    const std::vector<Value>& arguments);

  /// The hooks of instrumentation.hpp.
  void note_call(const Value& callee);
  void note_entry(int place);

  /// Null unless the thread is in its pass.
  [[nodiscard]] DefinitionPass* pass() noexcept {
    return pass_ && !pass_->has_ended() ? &*pass_ : nullptr;
  }
  /// Those of the pass that lie under the present code.
  [[nodiscard]] std::size_t pass_frames() const noexcept {
    return pass_ ? pass_->frames_below() : 0;
  }

  /// Adds to an error of this thread what its pass may have to do with it.
  void explain(script::Error& error) const;

  // These count the steps of the main thread's top level.
  void note_host_call() noexcept {
    if (!in_top_level_) return;
    ++shared_.top_level_steps.calls;
    interrupts_at_call_ = shared_.top_level_steps.interrupts;
  }
  void note_interrupt() noexcept {
    if (in_top_level_) ++shared_.top_level_steps.interrupts;
  }
  /// What the top level has computed since its last call may only have been a wait for this.
  void note_handler() noexcept {
    if (in_top_level_) shared_.top_level_steps.interrupts = interrupts_at_call_;
  }

 private:
  static constexpr int kWholeFile = INT_MAX;

  TopLevel(Session& session, Assignment* assignment) noexcept;

  void run(void (TopLevel::*body)());
  void run_top_level_and_main();
  void watch_assignments_to_main();
  Value find_main();
  [[nodiscard]] bool has_run(const Value& function) const;

  [[nodiscard]] Copy copy_globals();
  [[nodiscard]] int last_line(const Trace& here) const;
  void define_and_run();
  [[nodiscard]] Value assigned_function();

  Session& session_;
  Engine& engine_;
  Shared& shared_;
  Assignment* const assignment_;  // null for the main thread
  std::optional<DefinitionPass> pass_;
  // Of the main thread.
  bool in_top_level_ = false;  // or in the promise jobs that it has left
  bool has_reached_end_ = false;
  bool has_called_main_ = false;
  std::set<int> entered_;  // the marked functions that the top level has run
  std::uint64_t interrupts_at_call_ = 0;
};

}  // namespace sinew::js
