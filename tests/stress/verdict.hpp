// How a run fails. Every way, be it a check, a hang, a crash or a sanitizer, names the round.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <sinew/dump.hpp>
#include <string>
#include <thread>

namespace sinew::stress {

/// Sets what a failure says about the round. Only between rounds.
void name_round(const std::string& description);

/// Aborts, with a dump of the tasks.
[[noreturn]] void fail(const std::string& why);

inline void require(bool condition, const char* otherwise) {
  if (!condition) fail(otherwise);
}

/// Fails the run if nobody calls feed() for `patience`. It counts its own short naps instead of
/// reading a clock, so time in which the process was stopped or starved does not count.
class Watchdog {
 public:
  explicit Watchdog(std::chrono::seconds patience);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// No fence and nearly never a store, either of which could hide a fault of the scheduler's.
  static void feed() noexcept {
    if (!fed.load(std::memory_order_relaxed)) fed.store(true, std::memory_order_relaxed);
  }

 private:
  void watch(std::chrono::seconds patience);

  static inline std::atomic<bool> fed{false};
  LastResort last_words_;
  std::mutex mutex_;
  std::condition_variable dismissal_;
  bool dismissed_ = false;
  std::thread thread_;
};

}  // namespace sinew::stress
