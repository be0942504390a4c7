// Taking the processor back from a built-in function.
//
// The engine polls for interrupts only between the steps of a program, and one step, such as a sort
// or a search of a sparse array, can take hours. So a timer on the OS thread's computing time
// raises a signal, and its handler may leave the engine just as an interrupt would: by a switch to
// another task, or by abandoning it.
//
// That is sound only where no lock is held, and every such place is known:
// - An `Inside` marks the stretches in which the engine has control, and not a callback of ours.
// - The engine's own code takes no lock, and shares nothing with other engines.
// - Of the library functions that it calls, only localtime_r() takes one. The linker sends those
//   calls through a wrapper, which counts as a callback. js/engine_imports.cmake checks the
//   list of functions, and turns preemption off for a QuickJS that calls any others.
// - Another signal's handler may be running on top of the engine. Its signal mask shows that.
//
// ThreadSanitizer delays signals, so under it nothing is preempted. Nor is it if the host has its
// own use for SIGVTALRM.
#pragma once

#include <atomic>
#include <ctime>
#include <optional>
#include <sinew/clock.hpp>
#include <utility>

namespace sinew::js {

class Engine;

/// Says which engine's code the OS thread runs, if any, until this is destroyed.
class Inside {
 public:
  explicit Inside(Engine* engine) noexcept : outer_(current()) { set(engine); }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { set(outer_); }

  [[nodiscard]] static Engine* current() noexcept {
    return engine_.load(std::memory_order_relaxed);
  }

 private:
  static void set(Engine* engine) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    engine_.store(engine, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  // Null at every switch between tasks, since only callbacks switch.
  static constinit inline thread_local std::atomic<Engine*> engine_{nullptr};
  Engine* outer_;
};

/// While this exists, the engines on the OS thread that made it get Engine::tick() as they compute.
/// It costs nothing while they wait.
class Preemption {
 public:
  Preemption() noexcept;
  Preemption(const Preemption&) = delete;
  Preemption& operator=(const Preemption&) = delete;
  ~Preemption();

 private:
  std::optional<timer_t> timer_;
};

}  // namespace sinew::js
