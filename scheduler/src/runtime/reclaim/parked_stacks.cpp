// A task is *parked* once it is waiting and its registers are saved. Waking it needs its lock. So
// while that lock is held here, the task cannot run or enter a run queue.
//
// Half of a parked task's run-queue link is unused, and every wake-up overwrites it. So a mark that
// is left in the link shows whether the task has run since, at no cost to a switch.
#include "runtime/reclaim/parked_stacks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/processor/run_queue.hpp"
#include "runtime/task/life.hpp"

namespace sinew::detail {
namespace {

/// What a function may use below its stack pointer on x86-64.
constexpr std::size_t kRedZone = 128;

/// The two marks. Only their addresses matter.
constinit Link<InRunQueue> seen_parked;
constinit Link<InRunQueue> already_shrunk;

Link<InRunQueue>*& mark_of(TaskRecord& task) noexcept { return task.Link<InRunQueue>::previous; }

template <class Act>
void if_parked(TaskRecord& task, Act act) noexcept {
  // Skip a task that is in a run queue: taking its lock could revoke the lock's bias to its
  // processor.
  if (task.queue_index() != kNoProcessor) return;
  const Locked locked(task.lock);
  if (task.waiting && saved_stack_pointer(task) != nullptr && mark_of(task) != &already_shrunk)
    act();
}

/// A stack is used from the top down, so checking the highest pages of `memory` is enough.
bool has_resident_pages(std::span<std::byte> memory, std::size_t page) noexcept {
  std::array<unsigned char, 256> resident{};
  memory = memory.last(std::min(memory.size(), resident.size() * page));
  return mincore(memory.data(), memory.size(), resident.data()) != 0 ||
         std::ranges::any_of(resident, [](unsigned char flags) { return (flags & 1) != 0; });
}

}  // namespace

void StackShrinker::shrink(TaskRecord& task) noexcept {
  if_parked(task, [&] { release_unused_pages(task); });
}

void StackShrinker::shrink_if_idle(TaskRecord& task) noexcept {
  if_parked(task, [&] {
    if (std::exchange(mark_of(task), &seen_parked) == &seen_parked) release_unused_pages(task);
  });
}

void StackShrinker::release_unused_pages(TaskRecord& task) noexcept try {
  mark_of(task) = &already_shrunk;
  std::byte* const bottom = task.stack.bottom();
  const auto* const pointer = static_cast<const std::byte*>(saved_stack_pointer(task));
  if (pointer < bottom + kRedZone || pointer >= task.stack.top()) return;  // it is in a Coroutine
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::span unused(bottom,
                         (static_cast<std::size_t>(pointer - bottom) - kRedZone) / page * page);
  // Another library's coroutine may have its stack in a local array of the task's. The task's own
  // frames then lie below the pointer, and the frames above it do not lead back to its start.
  if (has_resident_pages(unused, page) && tracer_.leads_to(pointer, task.stack, run_tasks)) {
    madvise(unused.data(), unused.size(), MADV_DONTNEED);
  }
} catch (const std::bad_alloc&) {
  mark_of(task) = &seen_parked;  // for the next round
}

}  // namespace sinew::detail
