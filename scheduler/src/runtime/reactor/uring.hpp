// A processor's io_uring. It sleeps there, learns from it without a system call that nothing has
// happened, and has it make a whole round of socket reads in one.
//
// Between calls its only request is a poll of the reactor's poll set. The kernel therefore never
// holds a task's buffer or descriptor, and another thread can serve the poll set while this one is
// stuck, which it could not do for requests that were left in the ring.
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

  /// Asks to hear when the poll set next has an event.
  void listen() noexcept;
  [[nodiscard]] bool is_listening() const noexcept { return listening_; }
  /// Whether it is listening and has heard nothing, so that the poll set is empty.
  [[nodiscard]] bool is_silent() noexcept;

  /// Some kernels would count the sleep as time spent waiting for a disk.
  [[nodiscard]] bool can_sleep() const noexcept;
  /// While it is listening, blocks until it hears something. May return early.
  void sleep(TimePoint deadline) noexcept;

  /// The kernel has refused a call. Use it no more, so that no request left in it is carried out.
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
