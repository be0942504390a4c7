// A digital search tree: each loan lies somewhere on the path that the bits of its key spell out.
// The key is the priority, highest bit first, and then the loan's address, lowest bit first. So the
// tree needs no balancing, and the highest priority is on the path that keeps to the higher side.
#include <algorithm>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

constexpr unsigned kPriorityBits = 8;

/// The link that points to the loan or, if it is not in the tree, the null one where it belongs.
InheritedPriority*& link_for(InheritedPriority*& root, const InheritedPriority& loan) noexcept {
  const std::uintptr_t address =
      reinterpret_cast<std::uintptr_t>(&loan) / alignof(InheritedPriority);
  InheritedPriority** link = &root;
  for (unsigned depth = 0; *link != nullptr && *link != &loan; ++depth) {
    const std::uintptr_t bits = depth < kPriorityBits
                                    ? std::uintptr_t{loan.priority} >> (kPriorityBits - 1 - depth)
                                    : address >> (depth - kPriorityBits);
    link = (bits & 1) != 0 ? &(*link)->higher : &(*link)->lower;
  }
  return *link;
}

/// Its priority must not change while it is in the tree.
void add_loan(InheritedPriority*& root, InheritedPriority& loan) noexcept {
  loan.lower = loan.higher = nullptr;
  link_for(root, loan) = &loan;
}

void remove_loan(InheritedPriority*& root, InheritedPriority& loan) noexcept {
  InheritedPriority*& link = link_for(root, loan);
  if (link == nullptr) return;
  // Any leaf below it can take its place, since their keys begin alike.
  InheritedPriority** to_leaf = &link;
  while ((*to_leaf)->lower != nullptr || (*to_leaf)->higher != nullptr) {
    to_leaf = (*to_leaf)->lower != nullptr ? &(*to_leaf)->lower : &(*to_leaf)->higher;
  }
  InheritedPriority& leaf = *std::exchange(*to_leaf, nullptr);
  if (&leaf == &loan) return;
  leaf.lower = loan.lower;
  leaf.higher = loan.higher;
  link = &leaf;
}

std::uint8_t highest_loan(const InheritedPriority* root) noexcept {
  std::uint8_t highest = 0;
  for (const InheritedPriority* loan = root; loan != nullptr;
       loan = loan->higher != nullptr ? loan->higher : loan->lower) {
    highest = std::max(highest, loan->priority);
  }
  return highest;
}

/// Applies `change` under the waiter's lock, and then acts on the priority that results.
template <class Change>
void reprioritise(Waiter& waiter, Wakeups& wakeups, Change change) noexcept {
  {
    const Locked locked(waiter.lock);
    change();
    const std::uint8_t priority =
        std::max(waiter.base_priority.load(std::memory_order_relaxed), highest_loan(waiter.loans));
    if (priority == waiter.priority.load(std::memory_order_relaxed)) return;
    waiter.priority.store(priority, std::memory_order_relaxed);
    // A waiter enlists again at its new priority. If it waits for a mutex, that passes the loan on.
    if (wakeups.claim(waiter, nullptr)) return;
  }
  if (TaskRecord* const task = as_task(&waiter)) task->scheduler->processors.requeue(*task);
}

}  // namespace

std::uint8_t checked_priority(int priority) {
  if (priority < kMinPriority || priority > kMaxPriority) {
    throw UsageError("a priority must be from 0 to 255, not " + std::to_string(priority));
  }
  return static_cast<std::uint8_t>(priority);
}

void set_base_priority(Waiter& waiter, std::uint8_t priority, Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups,
               [&] { waiter.base_priority.store(priority, std::memory_order_relaxed); });
}

void lend(Waiter& waiter, InheritedPriority& loan, std::uint8_t priority,
          Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups, [&] {
    remove_loan(waiter.loans, loan);
    loan.priority = priority;
    add_loan(waiter.loans, loan);
  });
}

void call_in(Waiter& waiter, InheritedPriority& loan, Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups, [&] { remove_loan(waiter.loans, loan); });
}

}  // namespace sinew::detail
