// The biased lock. What it guards is a plain int, so the race detector judges the exclusion.
#include <sinew/lock.hpp>

#include "checks/props.hpp"
#include "platform/bias.hpp"

namespace model {
namespace {

using sinew::detail::BiasLease;

struct Guarded {
  explicit Guarded(const BiasLease& owner) : lock(owner.get()) {}

  void add() {
    const sinew::Locked locked(lock);
    ++count;
  }
  /// As the scheduler's quickest paths do.
  void add_quickly() {
    if (!lock.enter_if_biased(sinew::detail::this_bias())) return add();
    ++count;
    lock.leave_biased();
  }

  sinew::Lock lock;
  int count = 0;
};

void adopt(const BiasLease& lease) { sinew::detail::this_thread().bias = &lease.get(); }

MODEL_CHECK(lock_excludes_its_owner_and_a_revoker, .bound = 2, .runs = 2000) {
  const BiasLease lease;
  Guarded guarded(lease);
  adopt(lease);
  {
    const Plain revoker([&] { guarded.add(); });
    guarded.add_quickly();
    guarded.add();
  }
  require(guarded.count == 3, "an addition was lost");
}

MODEL_CHECK(lock_is_revoked_with_its_owners_others, .bound = 2, .runs = 2000) {
  BiasLease lease;
  Guarded first(lease);
  Guarded second(lease);
  adopt(lease);
  {
    const Plain one([&] { first.add(); });
    const Plain other([&] { second.add(); });
    const sinew::Locked locked(second.lock);
    first.add();  // it may acknowledge while it holds a lock
    ++second.count;
    if (either()) lease.release_locks();
  }
  require(first.count == 2 && second.count == 2, "an addition was lost");
}

MODEL_CHECK(lock_passes_its_bias_to_and_fro, .bound = 2, .runs = 2000) {
  constexpr int kTurns = 4;  // enough to earn the bias, with the limits that prepare.py sets
  const BiasLease lease;
  const BiasLease rivals_lease;
  Guarded guarded(lease);
  const auto take_turns = [&](const BiasLease& own) {
    adopt(own);
    for (int turn = 0; turn < kTurns; ++turn) guarded.add();
  };
  {
    const Plain rival([&] { take_turns(rivals_lease); });
    take_turns(lease);
  }
  require(guarded.count == 2 * kTurns, "an addition was lost");
}

MODEL_CHECK(lock_may_be_destroyed_once_it_is_free, .bound = 2, .runs = 1000) {
  const BiasLease lease;
  auto* const shared = new Guarded(lease);
  const auto leave = [shared] {
    bool is_last = false;
    {
      const sinew::Locked locked(shared->lock);
      is_last = ++shared->count == 2;
    }
    if (is_last) delete shared;
  };
  adopt(lease);
  const Plain other(leave);
  leave();
}

}  // namespace
}  // namespace model
