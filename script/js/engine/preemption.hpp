// Preempts an engine inside a long built-in function.
//
// The engine polls for interrupts only between the steps of a program, and one step, such as a sort
// or a search of a sparse array, can take hours. So a timer on the OS thread's CPU time raises a
// signal, and the signal handler may leave the engine just as an interrupt would: by switching to
// another task, or by abandoning the engine.
//
// That is safe only where no lock is held, and every such place is known:
// - RunningEngine marks the stretches in which the engine's own code runs, and not our callbacks.
// - The engine's own code takes no lock, and shares nothing with other engines.
// - Of the library functions that it calls, only localtime_r() takes a lock. The linker sends those
//   calls through a wrapper, which counts as a callback. js/engine_imports.cmake checks the list of
//   functions, and turns preemption off for a QuickJS that calls any others.
// - Another signal's handler may be running on top of the engine. The signal mask shows that.
//
// Preemption is off under ThreadSanitizer, which delays signals, and if the application has its own
// handler for SIGVTALRM.
#pragma once

#include <atomic>
#include <ctime>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/coro/thread_local.hpp>

namespace sinew::js {

class Engine;

/// For RunningEngine alone. It is null at every switch between tasks, since only callbacks switch.
/// So it can be thread-local.
[[gnu::tls_model(
    "initial-exec")]] extern constinit thread_local coro::ThreadLocal<std::atomic<Engine*>>
    running_engine;

/// Records which engine's own code the OS thread is running, until this object is destroyed. Null
/// means that our code is running, which must not be preempted.
class RunningEngine {
 public:
  explicit RunningEngine(Engine* engine) noexcept : outer_(current()) { set(engine); }
  RunningEngine(const RunningEngine&) = delete;
  RunningEngine& operator=(const RunningEngine&) = delete;
  ~RunningEngine() { set(outer_); }

  [[nodiscard]] static Engine* current() noexcept {
    return running_engine.value.load(std::memory_order_relaxed);
  }

 private:
  static void set(Engine* engine) noexcept {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    running_engine.value.store(engine, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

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
