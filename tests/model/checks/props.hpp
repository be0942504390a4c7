// What the checks share.
#pragma once

#include <atomic>
#include <sinew/scheduler.hpp>
#include <thread>

#include "model.hpp"
#include "runtime/processor/processor.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace model {

inline bool either() noexcept { return choose(2) != 0; }

/// Holds up the calling OS thread, as computing would.
inline void spend(Time length) noexcept {
  const int nothing = 0;
  block(&nothing, now() + length);
}

/// Perhaps leaves time for the processors, and then the monitor too, to fall asleep.
inline void perhaps_dawdle() noexcept {
  constexpr std::array<Time, 3> kLengths{0, 20 * kMicrosecond, 12 * kMillisecond};
  if (const Time length = kLengths.at(choose(kLengths.size()))) spend(length);
}

/// Perhaps makes the calling processor or thread sleep as one does that has used a descriptor.
inline void perhaps_sleep_in_reactor() {
  if (either()) return;
  if (sinew::detail::Processor* const processor = sinew::detail::this_processor()) {
    processor->poller.need_reactor();
  } else {
    static_cast<sinew::detail::ThreadWaiter&>(sinew::detail::current_waiter()).need_reactor();
  }
}

/// Blocks an OS thread, and with it any processor, behind the scheduler's back.
class Gate {
 public:
  void open() noexcept {
    open_ = 1;
    unblock(this);
  }
  void pass() noexcept {
    while (open_ == 0) block(this, kNever);
  }

 private:
  std::atomic<int> open_{0};
};

/// A plain thread, joined at the end of its scope.
class Plain {
 public:
  template <class Fn>
  explicit Plain(Fn fn) : thread_(std::move(fn)) {}
  ~Plain() { thread_.join(); }

 private:
  std::thread thread_;
};

}  // namespace model
