// What makes a tree of wait groups run depth first. Breadth first, it would need a stack for each
// branch, and `skynet_wait_group` would be ten times slower.
#include <sinew/wait_group.hpp>

#include "runtime/scheduler/state.hpp"

namespace sinew {
namespace {

/// If the run queue ends with unstarted children of `parent`, which is the running task, moves them
/// to its front in their order. Returns whether there were any.
bool run_children_ahead(const detail::Waiter& parent) noexcept {
  detail::Processor* const processor = detail::this_processor();
  if (processor == nullptr) return false;
  detail::RunQueue& queue = processor->queue;
  const detail::RunQueue::Guard guard(queue);
  if (!queue.ends_with_children_of(parent)) return false;
  if (!is_unstarted_child(queue.first(), parent) && processor->pacer.may_run_ahead()) {
    queue.move_children_to_front(parent);
  }
  return true;
}

}  // namespace

bool WaitGroup::Waiting::enlist() noexcept {
  return enlist_unless([this]() SINEW_REQUIRES(group_->lock_) {
    if (group_->count_ == 0) return true;
    if (run_children_ahead(waiter())) group_->is_joined_ = true;
    return false;
  });
}

}  // namespace sinew
