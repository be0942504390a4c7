// The *definition pass*, by which a new thread gets the program's functions: it runs the top level
// again, without its effects. The thread's *starter* is the thread that called startThread().
//
// The top level may wait for an event that came long ago. So a statement is *cut short* if it
// throws, or takes more steps than the whole top level took in the main thread. The pass has then
// *diverged*. It goes on with the next statement, and its variables get the starter's values.
//
// A statement cannot be ended with an exception, because the program could catch that, and its
// `finally` blocks would run. So the statement's frames are left on the stack, and the rest of the
// thread runs on top of them.
#pragma once

#include "js/engine/copy.hpp"
#include "js/engine/merge.hpp"
#include "js/thread/host_call.hpp"

namespace sinew::js {

class DefinitionPass {
 public:
  /// `globals` are the starter's. `last_line` is the line that the main thread had reached in its
  /// top level. `continue_on_top` is called when a statement is cut short. It must call run(), then
  /// do all the rest of the thread's work, and never return.
  DefinitionPass(Interpreter& interpreter, Copy globals, int last_line,
                 std::function<void()> continue_on_top);

  /// Runs the statements that have not been begun yet, and ends the pass.
  void run();
  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }
  /// How many frames of unfinished statements lie under the present code.
  [[nodiscard]] std::size_t frames_below() const noexcept { return frames_below_; }
  /// The first line of the first statement that was cut short, or 0.
  [[nodiscard]] int cut_line() const noexcept { return cut_line_; }
  [[nodiscard]] bool ended_at_start_thread() const noexcept { return ended_at_start_thread_; }

  // The interpreter calls these while the pass lasts. The first three may cut the statement short,
  // and then never return.

  /// Returns the result of a call that is skipped or was made before, or nothing if it must be
  /// made.
  [[nodiscard]] std::optional<Value> intercept(const HostCall& call);
  void note_interrupt();
  void note_start_thread();
  void note_result(const HostCall& call, const Value& result);
  /// Records that the statement did not get the input that it waited for in the main thread.
  void note_missed_input() noexcept { has_diverged_ = true; }

 private:
  void declare();
  void conclude_statement();
  void note_cut();
  /// Cuts the running statement short. It returns only if no statement is running.
  void leave_statement();
  void take_starters_data();
  void merge(const Value& copy);
  void finish();
  template <class Code>
  void attempt(Code code);

  Interpreter& interpreter_;
  Engine& engine_;
  const ThreadCode& code_;
  const Merger merger_;
  const int last_line_;
  const std::function<void()> continue_on_top_;
  Copy globals_;
  /// An object with the starter's constants.
  Value constants_;

  /// The index of the next statement to run.
  std::size_t next_ = 0;
  /// The latest statement, the steps that it has taken, and whether it has diverged.
  const ThreadCode::Statement* statement_ = nullptr;
  Steps steps_;
  bool has_diverged_ = false;
  /// The device readings of the latest statement. Each device is read only once, so that a loop
  /// around a reading takes no time.
  std::map<std::pair<const void*, const api::Member*>, Value> readings_;

  bool is_merging_ = false;
  /// Whether a constant holds an object, into which the starter's data must be merged at the end.
  bool has_object_constants_ = false;
  /// Whether any statement has diverged, so that all the starter's data is merged again at the end.
  bool needs_starters_data_ = false;
  bool has_ended_ = false;
  bool ended_at_start_thread_ = false;
  int cut_line_ = 0;
  std::size_t frames_below_ = 0;
};

}  // namespace sinew::js
