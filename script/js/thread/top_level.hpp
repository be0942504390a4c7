// Runs the program's file in one thread. The main thread runs the top level, and then calls `main`
// unless the top level has. Every other thread runs a DefinitionPass, and then the function that it
// was started with.
#pragma once

#include <climits>

#include "js/thread/definition_pass.hpp"

namespace sinew::js {

class TopLevel {
 public:
  /// What a new thread is given by its starter.
  struct StartRequest {
    /// An expression that gives the function to call.
    std::string function;
    Copy arguments;
    Copy globals;
    /// The line that the main thread had reached in the top level.
    int last_line;
    /// The calls that led to startThread(), for errors.
    Trace origin;
    std::string started_as;  // see ErrorReporter
  };

  /// The bodies of the main thread and of the others. They throw script::Error.
  static void run_main(script::Thread& thread, std::shared_ptr<LoadedProgram> program);
  static void run_started(script::Thread& thread, std::shared_ptr<LoadedProgram> program,
                          StartRequest& request);

  TopLevel(const TopLevel&) = delete;
  TopLevel& operator=(const TopLevel&) = delete;
  ~TopLevel() { interpreter_.top_level = nullptr; }

  /// `function` is a global function, or an expression as text. In a definition pass this starts
  /// nothing, and may never return.
  void start_thread(const std::string& name, const Value& function,
                    std::span<const JSValue> arguments);

  /// These serve the hooks of js/source/instrumentation.hpp.
  void note_call(const Value& callee);
  void note_entry(int place);

  /// Null unless the thread is in its definition pass.
  [[nodiscard]] DefinitionPass* definition_pass() noexcept {
    return definition_pass_ && !definition_pass_->has_ended() ? &*definition_pass_ : nullptr;
  }
  /// How many frames of statements that the definition pass cut short lie under the present code.
  [[nodiscard]] std::size_t abandoned_frames() const noexcept {
    return definition_pass_ ? definition_pass_->frames_below() : 0;
  }

  /// If the definition pass cut a statement short, says so in `error`, since that may be its cause.
  void explain(script::Error& error) const;

  // These count the steps of the main thread's top level.
  void note_host_call() noexcept {
    if (!in_top_level_) return;
    ++program_.top_level_steps.calls;
    interrupts_at_call_ = program_.top_level_steps.interrupts;
  }
  void note_interrupt() noexcept {
    if (in_top_level_) ++program_.top_level_steps.interrupts;
  }
  /// The top level may only have been spinning until this handler ran. A definition pass need not
  /// repeat that, so the interrupts since the last call are not counted.
  void note_handler() noexcept {
    if (in_top_level_) program_.top_level_steps.interrupts = interrupts_at_call_;
  }

 private:
  /// As a `last_line`: the main thread has finished the top level.
  static constexpr int kWholeFile = INT_MAX;

  TopLevel(Interpreter& interpreter, StartRequest* request) noexcept;

  void run(void (TopLevel::*body)());
  void run_top_level_and_main();
  void watch_assignments_to_main();
  Value find_main();
  [[nodiscard]] bool has_run(const Value& function) const;

  [[nodiscard]] Copy copy_globals();
  [[nodiscard]] int last_line(const Trace& here) const;
  void define_and_run();
  [[nodiscard]] Value requested_function();

  Interpreter& interpreter_;
  Engine& engine_;
  LoadedProgram& program_;
  StartRequest* const request_;  // null for the main thread
  std::optional<DefinitionPass> definition_pass_;

  // Only the main thread uses the rest.

  /// Whether the top level is running, or the promise jobs that it has left.
  bool in_top_level_ = false;
  bool has_reached_end_ = false;
  bool has_called_main_ = false;
  /// The places of the instrumented functions that the top level has run.
  std::set<int> entered_;
  /// The count of interrupts at the top level's latest call of a binding.
  std::uint64_t interrupts_at_call_ = 0;
};

}  // namespace sinew::js
