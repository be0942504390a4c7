// Which tasks get a TLS block of their own, and the pool that a scheduler's blocks come from.
//
// A task takes a block when it starts and gives it back when it ends, with its thread-locals as it
// left them, just as a job on a thread pool does. Tasks get blocks
//
//   - always, in a program that is linked with sinew::hook;
//   - otherwise, if the program has thread-locals and its tasks can change threads. Compilers keep
//     the address of a thread_local across a wait, so the task would use another thread's.
//
// A task that is pinned by its options, or belongs to a hosted scheduler, is there to use what
// belongs to that thread, and gets none. One that should get a block and cannot is pinned instead.
// Without the hooks, that goes for all tasks of a program that uses robust mutexes.
#pragma once

#include <array>
#include <sinew/options.hpp>

#include "platform/blocking_mutex.hpp"
#include "runtime/tls/tls_block.hpp"

namespace sinew::detail {

/// Set by sinew::hook while the program is loaded.
extern bool hooks_are_linked;

class TlsPool {
 public:
  explicit TlsPool(const SchedulerState& scheduler) noexcept : scheduler_(scheduler) {}

  /// Whether the scheduler's tasks get blocks. Loading a library can make this true.
  [[nodiscard]] bool is_needed() const noexcept;

  /// Fills the start of `room` with idle blocks, or else with one new one. Returns how many, which
  /// is 0 if no more can be made. In both functions, the most recently used block comes last.
  [[nodiscard]] std::size_t take(std::span<TlsBlock*> room) noexcept;
  void give_back(std::span<TlsBlock* const> blocks) noexcept;

  /// One step of a round of the sweep, which retires the blocks that have been idle since the last.
  [[nodiscard]] coro::Ageing age() noexcept;
  /// Retires all the blocks that are here, and waits for their destructors.
  void clear() noexcept;

 private:
  using Blocks = List<TlsBlock, InTlsPool>;

  [[nodiscard]] TlsBlock* make() noexcept;
  /// Makes idle the delayed blocks whose donors have finished.
  void collect_delayed(TlsBlock::Patience patience) noexcept;
  [[nodiscard]] bool retire_oldest() noexcept;

  const SchedulerState& scheduler_;
  /// Those that exist, wherever they are.
  std::atomic<std::size_t> count_{0};
  BlockingMutex mutex_;  // guards the fields below
  /// The most recently used first.
  Blocks idle_;
  std::size_t idle_count_ = 0;
  /// How many have stayed idle since the last round.
  std::size_t aged_count_ = 0;
  Blocks retiring_;
  /// Those whose donors are waiting for the dynamic linker's lock.
  Blocks delayed_;
};

/// The blocks that one processor keeps, so that it seldom needs the pool's mutex. For its thread.
class TlsCache {
 public:
  [[nodiscard]] TlsBlock* take(TlsPool& pool) noexcept {
    if (count_ == 0) count_ = pool.take(std::span(blocks_).first(kBatch));
    return count_ > 0 ? blocks_[--count_] : nullptr;
  }
  void give_back(TlsBlock& block, TlsPool& pool) noexcept {
    if (count_ == blocks_.size()) pool.give_back(std::span(blocks_).subspan(count_ = kBatch));
    blocks_[count_++] = &block;
  }
  void clear(TlsPool& pool) noexcept {
    pool.give_back(std::span(blocks_).first(std::exchange(count_, 0)));
  }

 private:
  /// How many go to or from the pool at a time.
  static constexpr std::size_t kBatch = 64;

  std::array<TlsBlock*, 2 * kBatch> blocks_{};
  std::size_t count_ = 0;
};

}  // namespace sinew::detail
