// Semaphore. A released permit goes straight to a waiter, so the count is 0 while any wait.
#include <limits>
#include <sinew/errors.hpp>
#include <sinew/semaphore.hpp>

namespace sinew {

void Semaphore::release(std::ptrdiff_t permits) {
  if (permits < 0) detail::misuse("a Semaphore cannot release a negative number of permits");
  Wakeups wakeups;
  const Locked locked(lock_);
  if (permits > std::numeric_limits<std::ptrdiff_t>::max() - permits_) {
    detail::misuse("a Semaphore's count overflowed");
  }
  while (permits > 0 && waiters_.complete_first(wakeups) != nullptr) --permits;
  permits_ += permits;
}

}  // namespace sinew
