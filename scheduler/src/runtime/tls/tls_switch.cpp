#include "runtime/tls/tls_switch.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

void count_turn(TlsBlock& block) noexcept {
  block.turns.store(block.turns.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

}  // namespace

// Without the hooks, a block poses as the thread that is running on it. Locks then have the owners
// that they would have without blocks, and calls that pass the id to the kernel work.
void* prepare_move(ProcessorThread& thread, TlsBlock* block) noexcept {
  ThisThread& own = this_thread();
  TlsBlock* const before = std::exchange(own.tls_block, block);
  if (before == block) return nullptr;
  if (before != nullptr) {
    if (!hooks_are_linked) before->pose_as(before->id());
    count_turn(*before);
    if (SINEW_RARELY(before->signals.are_own())) before->signals.leave();
  }
  if (block != nullptr) {
    if (!hooks_are_linked) block->pose_as(thread.id.load(std::memory_order_relaxed));
    count_turn(*block);
    if (SINEW_RARELY(block->signals.are_own())) block->signals.enter();
  }
  const TlsAddress& target = block != nullptr ? block->address() : thread.tls;
  *target.this_thread = own;
  return target.thread_pointer;
}

void switch_carefully(ProcessorThread& thread, coro::Context& from, coro::Context& to,
                      TlsBlock* block) noexcept {
  this_thread().must_not_park = false;
  if (!coro::detail::sanitized) {
    move_to(thread, block);
    return coro::detail::jump(thread.state, from, to, to.registers.load(std::memory_order_relaxed));
  }
  TlsBlock* const own = this_thread().tls_block;
  move_to(thread, nullptr);
  coro::switch_context(thread.state, from, to);
  if (own != nullptr) move_to(this_processor()->thread, own);
}

bool attach_tls_block(Processor& processor, TaskRecord& task) noexcept {
  TlsPool& pool = processor.scheduler.tls_pool;
  if (task.lacks_tls_block) return true;
  if (!task.movable || !pool.is_needed()) return false;
  TlsBlock* const block = processor.tls_cache.take(pool);
  task.stack.attach(block);
  if (block == nullptr) {
    task.lacks_tls_block = true;
    processor.pinning.pin(task);
  }
  return true;
}

void detach_tls_block(Processor& processor, TaskRecord& task) noexcept {
  TlsBlock& block = *tls_block_of(task);
  block.locks_held = 0;
  block.signals = {};
  processor.tls_cache.give_back(block, processor.scheduler.tls_pool);
  task.stack.attach(nullptr);
}

std::span<std::byte> exchange_sanitized_stack(std::span<std::byte> stack) noexcept {
  if (__sanitizer_start_switch_fiber == nullptr) return {};
  void* fake_frames = nullptr;
  const void* bottom = nullptr;
  std::size_t size = 0;
  __sanitizer_start_switch_fiber(&fake_frames, stack.data(), stack.size());
  __sanitizer_finish_switch_fiber(fake_frames, &bottom, &size);
  return {static_cast<std::byte*>(const_cast<void*>(bottom)), size};
}

}  // namespace sinew::detail
