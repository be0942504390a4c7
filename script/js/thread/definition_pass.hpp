// How a new thread gets the program's functions: it runs the top level again, without its effects.
//
// The top level may wait for the world, which has moved on. So a statement is *cut short* if it
// throws, or takes more steps than all of the top level took in the main thread. The pass then goes
// on with the next statement, and its variables take their starter's data.
//
// Any exception that ended a statement could be caught, and would run its `finally` blocks. So the
// statement is left as it stands, and the rest of the thread runs on top of it.
#pragma once

#include "js/engine/copy.hpp"
#include "js/engine/merge.hpp"
#include "js/thread/interpreter.hpp"

namespace sinew::js {

class DefinitionPass {
 public:
  /// `globals` are the starter's. The main thread had come to `last_line` of its top level.
  /// `go_on_on_top` must call run(), then do all the rest of the thread's work, and never return.
  DefinitionPass(Session& session, Copy globals, int last_line, std::function<void()> go_on_on_top);

  /// Runs what is left of the pass.
  void run();
  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }
  /// How many frames of unfinished statements lie under the present code.
  [[nodiscard]] std::size_t frames_below() const noexcept { return frames_below_; }
  /// The first line of the first statement that was cut short, or 0.
  [[nodiscard]] int cut_line() const noexcept { return cut_line_; }
  [[nodiscard]] bool ended_at_start_thread() const noexcept { return ended_at_start_thread_; }

  // For the session, while the pass lasts. The first three may never return.

  /// Gives the call's result, or nothing if it is to be made.
  [[nodiscard]] std::optional<Value> intercept(const Call& call);
  void note_interrupt();
  void note_start_thread();
  void note_result(const Call& call, const Value& result);
  /// The statement has gone without the input that it waited for in the main thread.
  void note_missed_input() noexcept { has_diverged_ = true; }

 private:
  void declare();
  void conclude_statement();
  void note_cut();
  void leave_statement();
  void take_starters_data();
  void merge(const Value& copy);
  void finish();
  template <class Code>
  void attempt(Code code);

  Session& session_;
  Engine& engine_;
  const ThreadCode& code_;
  const Merger merger_;
  const int last_line_;
  const std::function<void()> go_on_on_top_;
  Copy globals_;
  /// An object with the starter's constants.
  Value constants_;

  std::size_t next_ = 0;                              // statement
  const ThreadCode::Statement* statement_ = nullptr;  // the latest
  Steps steps_;                                       // of that
  bool has_diverged_ = false;                         // that has
  /// What devices have told that statement. They are not asked twice, so its loops take no time.
  std::map<std::pair<const void*, const Member*>, Value> readings_;

  bool is_merging_ = false;
  bool has_object_constants_ = false;
  bool needs_starters_data_ = false;
  bool has_ended_ = false;
  bool ended_at_start_thread_ = false;
  int cut_line_ = 0;
  std::size_t frames_below_ = 0;
};

}  // namespace sinew::js
