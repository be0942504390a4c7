#include "runtime/wait/followers.hpp"

#include <pthread.h>

#include <sinew/coro/lasting.hpp>
#include <unordered_map>

namespace sinew::detail {
namespace {

struct Followers {
  Followers() noexcept;

  /// It is taken after any lock that a caller of cancel() holds, and before a waiter's.
  Lock lock;
  std::unordered_multimap<const Waiter*, CancellationFollower*> table SINEW_GUARDED_BY(lock);
};

[[gnu::init_priority(coro::kLoadFirst)]] coro::NoDestructor<Followers> followers;
/// The size of the table, so that a cancellation usually needs no lock.
constinit std::atomic<std::size_t> follower_count{0};

/// A thread that the child of a fork lacks may have been changing the table.
Followers::Followers() noexcept {
  pthread_atfork(nullptr, nullptr, []() SINEW_UNCHECKED_LOCKING {
    if (follower_count == 0) return;
    std::construct_at(&followers->lock);
    std::construct_at(&followers->table);
  });
}

}  // namespace

CancellationFollower::CancellationFollower(const Waiter& followed, Action action, void* context)
    : followed_(followed), action_(action), context_(context) {
  Followers& all = *followers;
  const Locked locked(all.lock);
  all.table.emplace(&followed, this);
  ++follower_count;
}

CancellationFollower::~CancellationFollower() {
  Followers& all = *followers;
  const Locked locked(all.lock);
  auto [entry, end] = all.table.equal_range(&followed_);
  while (entry != end && entry->second != this) ++entry;
  if (entry != end) all.table.erase(entry);
  --follower_count;
}

void CancellationFollower::notify(const Waiter& cancelled, Wakeups& wakeups) noexcept {
  if (follower_count.load(std::memory_order_relaxed) == 0) return;
  Followers& all = *followers;
  const Locked locked(all.lock);
  for (auto [entry, end] = all.table.equal_range(&cancelled); entry != end; ++entry) {
    entry->second->action_(entry->second->context_, wakeups);
  }
}

}  // namespace sinew::detail
