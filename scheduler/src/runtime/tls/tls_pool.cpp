#include "runtime/tls/tls_pool.hpp"

#include <sinew/pin.hpp>
#include <sinew/task_local.hpp>

#include "platform/modules.hpp"
#include "runtime/scheduler/state.hpp"
#include "runtime/tls/set_id_signal.hpp"

namespace sinew::detail {
namespace {

/// Without the hooks a block only keeps a task movable. That is worth 50 µs and 9 kB for the tasks
/// of a usual program, but not for each of a million, which are pinned instead.
constexpr std::size_t kMostBlocksWithoutHooks = 4096;
/// The limit on all their thread-locals together, for a program whose variables are large.
constexpr std::size_t kMostBytesWithoutHooks = 32 << 20;

constinit std::atomic<bool> program_has_thread_locals{false};
/// The kernel releases a dead thread's robust mutexes through a list in its TLS, and knows nothing
/// of a block's. The hooks see to that themselves.
constinit std::atomic<bool> program_has_robust_mutexes{false};

[[gnu::init_priority(coro::kLoadFirst)]] const TaskLocal<Pin> loader_pin;

/// A task that is loading a plug-in holds the dynamic linker's lock, and the plug-in's constructors
/// may wait. Without the hooks that lock belongs to the thread, so the task must not move. Nothing
/// says when the loading is over, so the pin lasts until the task ends.
void pin_loading_task() noexcept try {
  if (!hooks_are_linked && as_task(this_waiter()) != nullptr) static_cast<void>(*loader_pin);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): few constructors wait
}

}  // namespace

constinit bool hooks_are_linked = false;

void note_module(const void* address) noexcept {
  pin_loading_task();
  if (!has_own_thread_locals(address)) return;
  if (is_imported("pthread_mutex_consistent")) program_has_robust_mutexes = true;
  if (program_has_thread_locals.exchange(true)) return;
  ProcessorRegistry().for_each([](Processor& processor) { processor.choose_kind_of_switch(); });
}

bool TlsPool::is_needed() const noexcept {
  if (scheduler_.is_hosted()) return false;
  const Options& options = scheduler_.options;
  return hooks_are_linked ||
         (program_has_thread_locals && options.max_processors > 1 && !options.share_thread_locals);
}

std::size_t TlsPool::take(std::span<TlsBlock*> room) noexcept {
  if (!hooks_are_linked && program_has_robust_mutexes) return 0;
  if (const std::lock_guard lock(mutex_); idle_count_ > 0) {
    const std::size_t count = std::min(idle_count_, room.size());
    for (std::size_t left = count; left > 0; idle_.pop_front()) room[--left] = &idle_.front();
    aged_count_ = std::min(aged_count_, idle_count_ -= count);
    return count;
  }
  const bool is_at_limit =
      !hooks_are_linked &&
      (count_ >= kMostBlocksWithoutHooks || count_ * total_tls_bytes() > kMostBytesWithoutHooks);
  room[0] = is_at_limit ? nullptr : make();
  return room[0] != nullptr ? 1 : 0;
}

// The dynamic linker holds its lock while a library's constructor runs, and that may be waiting for
// the very task that needs the block. So while a donor is held up, blocks go without the exit hook.
// If a task calls exit() on one of those, that is like an exit() on a plain thread.
TlsBlock* TlsPool::make() noexcept {
  using Patience = TlsBlock::Patience;
  const NoParking no_parking;
  while (true) {
    std::unique_lock lock(mutex_);
    collect_delayed(Patience::none);
    const bool with_exit_hook = delayed_.empty();
    lock.unlock();
    TlsBlock* const block = TlsBlock::start(with_exit_hook);
    if (block == nullptr) return nullptr;
    if (count_++ == 0) wrap_set_id_handler();
    const bool is_ready =
        block->await_donor(with_exit_hook ? Patience::unless_blocked : Patience::endless);
    if (is_ready && block->is_usable()) return block;
    lock.lock();
    (is_ready ? retiring_ : delayed_).push_back(*block);
    if (is_ready) return nullptr;
  }
}

void TlsPool::collect_delayed(TlsBlock::Patience patience) noexcept {
  while (!delayed_.empty() && delayed_.front().await_donor(patience)) {
    TlsBlock& block = delayed_.front();
    delayed_.pop_front();
    (block.is_usable() ? idle_ : retiring_).push_back(block);
    idle_count_ += block.is_usable() ? 1U : 0U;
  }
}

void TlsPool::give_back(std::span<TlsBlock* const> blocks) noexcept {
  if (blocks.empty()) return;
  const std::lock_guard lock(mutex_);
  for (TlsBlock* const block : blocks) idle_.push_front(*block);
  idle_count_ += blocks.size();
}

bool TlsPool::retire_oldest() noexcept {
  auto& block = static_cast<TlsBlock&>(*idle_.previous);
  if (!block.begin_retiring()) return false;
  Blocks::remove(block);
  --idle_count_;
  retiring_.push_back(block);
  return true;
}

coro::Ageing TlsPool::age() noexcept {
  const std::lock_guard lock(mutex_);
  // Destructors are never awaited here, since they may need a lock that a parked task holds.
  if (TlsBlock* const block = retiring_.first()) {
    retiring_.pop_front();
    if (block->finish_retiring(/*wait=*/false)) {
      --count_;
      return coro::Ageing::in_progress;
    }
    retiring_.push_back(*block);
  }
  if (aged_count_ > 0 && retire_oldest()) {
    --aged_count_;
    return coro::Ageing::in_progress;
  }
  aged_count_ = idle_count_;
  return idle_.empty() && retiring_.empty() ? coro::Ageing::finished
                                            : coro::Ageing::needs_another_round;
}

void TlsPool::clear() noexcept {
  const std::lock_guard lock(mutex_);
  aged_count_ = 0;
  collect_delayed(TlsBlock::Patience::endless);
  // One at a time, since each takes a thread.
  while (!retiring_.empty() || (!idle_.empty() && retire_oldest())) {
    TlsBlock& block = retiring_.front();
    retiring_.pop_front();
    if (block.finish_retiring(/*wait=*/true)) --count_;
  }
}

}  // namespace sinew::detail
