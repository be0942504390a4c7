// One JavaScript thread from its start to its end, as the bindings see it.
#pragma once

#include <memory>
#include <random>
#include <set>
#include <sinew/js/javascript.hpp>

#include "engine/copy.hpp"
#include "js/errors.hpp"

namespace sinew::js {

/// What the threads of one run share. They share a processor too, so it needs no lock.
struct Shared {
  Shared(std::shared_ptr<const Source> text, const Options& settings);

  /// Milliseconds since 1970, by the run's clock.
  [[nodiscard]] double time() const noexcept;

  const std::shared_ptr<const Source> source;
  const Options options;
  const std::shared_ptr<Allowance> memory;
  const Duration calendar_at_start;
  const TimePoint began = now();  // read second, so that time() is never ahead of the calendar
  std::mt19937_64 random;
  std::string bytecode;
  /// How long the main thread has spent on the top level, short of any call of `main`.
  Duration top_level_time{0};
  /// Why getters have given null. The error that follows from one cannot know.
  std::set<std::string> missing_devices;
};

class Session {
 public:
  /// What a new thread is given by its starter.
  struct Assignment {
    std::string function;  // an expression
    Copy arguments;
    Copy globals;
    Trace origin;
  };

  /// The bodies of the main thread and of the others. They throw script::Error.
  static void run_main(script::Thread& thread, std::shared_ptr<Shared> shared);
  static void run_assigned(script::Thread& thread, std::shared_ptr<Shared> shared,
                           const Assignment& assignment);

  [[nodiscard]] script::Thread& thread() const noexcept { return thread_; }
  [[nodiscard]] Shared& shared() const noexcept { return *shared_; }
  [[nodiscard]] Engine& engine() noexcept { return engine_; }
  [[nodiscard]] Hosts& hosts() noexcept { return hosts_; }
  /// Whether the top level is being run only for its definitions.
  [[nodiscard]] bool defining() const noexcept { return phase_ == Phase::defining; }

  /// `function` is an expression. While defining, this ends that pass instead, and never returns.
  void start_thread(const std::string& name, std::string function, Copy arguments);
  /// The hooks of marks.hpp.
  Value resolve_main(Value callee, bool closing);
  void note_entry(int place);
  Value note_throw();

 private:
  enum class Phase : std::uint8_t {
    top_level,  // of the main thread, which has not yet called `main`
    defining,
    running,
  };

  Session(script::Thread& thread, std::shared_ptr<Shared> shared, const Assignment* assignment);

  static Value dispatch(const Call& call);
  bool interrupt();
  void run_top_level_and_main();
  void define_and_run();
  void run_assignment();
  Value find_main();
  [[nodiscard]] bool has_run(const Value& function) const;
  void note_top_level_time() noexcept;
  [[nodiscard]] Duration own_time() const noexcept { return now() - began_ - others_time_; }
  [[nodiscard]] Trace trace_here();
  [[nodiscard]] Trace trace_to(const Value& thrown) const;
  [[nodiscard]] Trace own_part(Trace trace) const;
  [[nodiscard]] script::Error uncaught_error();
  [[nodiscard]] script::Error endless_pass_error(const Trace& trace) const;

  script::Thread& thread_;
  const std::shared_ptr<Shared> shared_;
  const Assignment* const assignment_;  // null for the main thread
  Phase phase_;
  Engine engine_;
  Hosts hosts_;
  Value error_constructor_;  // the original, whatever the program does with the name
  Value last_throw_;         // an Error made at the latest `throw`, which holds what was thrown
  std::set<int> entered_;    // the marked functions that the top level has run

  const TimePoint began_ = now();
  Duration others_time_{0};     // what other threads took while this one was on the top level
  int overdue_interrupts_ = 0;  // since the defining pass ran out of time
  Trace overdue_trace_;
  std::size_t pass_frames_ = 0;  // those of an ended pass that lie under the thread's function
};

}  // namespace sinew::js
