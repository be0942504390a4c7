// A processor's io_uring. The processor sleeps in it, and learns from it without a system call that
// no descriptor has become ready.
//
// Its only request is a poll of the reactor's poll set. The kernel therefore never holds a task's
// buffer or descriptor, and another thread can serve the poll set while this one is stuck, which it
// could not do for requests in the ring. Batching reads through the ring gained only 4 to 7%, so
// each task makes its own.
//
// Only the thread that made it may use it. It never interrupts that thread.
#pragma once

#include <memory>
#include <sinew/clock.hpp>

struct io_uring;  // NOLINT(readability-identifier-naming)

namespace sinew::detail {

class Uring {
 public:
  /// Null without liburing, or if the kernel is older than 6.1 or refuses.
  static std::unique_ptr<Uring> make(int poll_set) noexcept;
  Uring(const Uring&) = delete;
  Uring& operator=(const Uring&) = delete;
  ~Uring();

  /// Submits the poll request, unless it is pending already.
  void listen() noexcept;
  [[nodiscard]] bool is_listening() const noexcept { return listening_; }
  /// Whether the poll request is still pending, which shows that the poll set has no event.
  [[nodiscard]] bool is_silent() noexcept;

  /// False before Linux 6.15, which would count the sleep as time spent waiting for a disk.
  [[nodiscard]] bool can_sleep() const noexcept;
  /// Blocks until the pending poll request completes, or until the deadline. May return early.
  void sleep(TimePoint deadline) noexcept;

  /// Whether the kernel has refused a call. The ring must not be used after that.
  [[nodiscard]] bool is_broken() const noexcept { return broken_; }

 private:
  explicit Uring(int poll_set) noexcept;
  /// Takes the completion of the poll request, if it has come.
  void reap() noexcept;

  std::unique_ptr<io_uring> ring_;
  int poll_set_;
  bool listening_ = false;
  bool broken_ = false;
};

}  // namespace sinew::detail
