// The mutex for the scheduler's own slow paths.
#pragma once

#include <mutex>
#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// A std::mutex that always blocks the thread. With sinew::hook a plain one would park the task, in
/// the middle of the scheduler. The holder's other hooked calls do not park either.
class BlockingMutex {
 public:
  void lock() {
    forbid_parking(kSchedulersReason);
    mutex_.lock();
  }
  bool try_lock() {
    if (!mutex_.try_lock()) return false;
    forbid_parking(kSchedulersReason);
    return true;
  }
  void unlock() {
    mutex_.unlock();
    allow_parking(kSchedulersReason);
  }

 private:
  std::mutex mutex_;
};

}  // namespace sinew::detail
