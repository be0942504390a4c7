// Waking operations whose conditions are tested on their own tasks.
#pragma once

#include <sinew/wait_queue.hpp>

namespace sinew::hal {

/// Empties the queue, and has each operation in it attempt again. The caller holds the queue's
/// lock.
inline void retry_all(WaitQueue& queue, Wakeups& wakeups) noexcept {
  while (QueuedOperation* const operation = queue.first()) {
    queue.remove(*operation);
    operation->retry(wakeups);
  }
}

}  // namespace sinew::hal
