// How a busy processor takes over tasks that wait too long on another.
// runtime/scheduler/balancer.hpp says when.
//
// The monitor makes the request, and renews or withdraws it at each tick. The processor that is
// asked acts on it, and is the only one that knows what it would otherwise run next. Either may
// overwrite what the other has just stored, which costs one tick at most.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/processor/run_queue.hpp"

namespace sinew::detail {

class Migration {
 public:
  /// For the monitor. Asks for those of the source's tasks that outrank the taker's own, and for so
  /// many that equal them. A null source withdraws the request.
  void request(Processor* source, std::size_t equals) noexcept {
    if (source == nullptr && !is_requested()) return;
    equals_.set(equals);
    source_ = source;
  }

  [[nodiscard]] bool is_requested() const noexcept {
    return source_.load(std::memory_order_relaxed) != nullptr;
  }

  /// For the taker, at its maintenance. It takes only as many tasks as it will run before the next,
  /// and runs them first, so no task that moves has to wait again. The request ends when it finds
  /// none.
  void pull_into(Processor& taker) noexcept;

 private:
  std::atomic<Processor*> source_{nullptr};
  Relaxed<std::size_t> equals_;
  /// The taker's own tasks get as many turns as the equals that it takes, so that a flood of those
  /// cannot starve them. It takes no more until it has made this many switches.
  std::uint64_t next_equals_at_ = 0;
};

}  // namespace sinew::detail
