// A waiter's priority: the higher of its own and those that it inherits, one from each contended
// mutex that it holds.
//
// The inherited priorities are kept in a digital search tree, so that no call allocates or takes
// more than a few dozen steps, however many there are. Each entry lies somewhere on the path that
// the bits of its key spell out. The key is the priority, highest bit first, and then the entry's
// address, lowest bit first. So the tree needs no balancing, and the highest priority is on the
// path that keeps to the higher side.
#include <algorithm>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

constexpr unsigned kPriorityBits = 8;

/// The link that points to the entry or, if that is not in the tree, the null link where it
/// belongs.
InheritedPriority*& link_for(InheritedPriority*& root, const InheritedPriority& entry) noexcept {
  const std::uintptr_t address =
      reinterpret_cast<std::uintptr_t>(&entry) / alignof(InheritedPriority);
  InheritedPriority** link = &root;
  for (unsigned depth = 0; *link != nullptr && *link != &entry; ++depth) {
    const std::uintptr_t bits = depth < kPriorityBits
                                    ? std::uintptr_t{entry.priority} >> (kPriorityBits - 1 - depth)
                                    : address >> (depth - kPriorityBits);
    link = (bits & 1) != 0 ? &(*link)->higher : &(*link)->lower;
  }
  return *link;
}

/// Its priority must not change while it is in the tree.
void insert(InheritedPriority*& root, InheritedPriority& entry) noexcept {
  entry.lower = entry.higher = nullptr;
  link_for(root, entry) = &entry;
}

/// Does nothing if the entry is not in the tree.
void erase(InheritedPriority*& root, InheritedPriority& entry) noexcept {
  InheritedPriority*& link = link_for(root, entry);
  if (link == nullptr) return;
  // Any leaf below it can take its place, since their keys begin alike.
  InheritedPriority** to_leaf = &link;
  while ((*to_leaf)->lower != nullptr || (*to_leaf)->higher != nullptr) {
    to_leaf = (*to_leaf)->lower != nullptr ? &(*to_leaf)->lower : &(*to_leaf)->higher;
  }
  InheritedPriority& leaf = *std::exchange(*to_leaf, nullptr);
  if (&leaf == &entry) return;
  leaf.lower = entry.lower;
  leaf.higher = entry.higher;
  link = &leaf;
}

/// 0 if the tree is empty.
std::uint8_t highest_priority(const InheritedPriority* root) noexcept {
  std::uint8_t highest = 0;
  for (const InheritedPriority* entry = root; entry != nullptr;
       entry = entry->higher != nullptr ? entry->higher : entry->lower) {
    highest = std::max(highest, entry->priority);
  }
  return highest;
}

/// Calls `change` with the waiter's tree, under its lock, and then acts on the priority that
/// results.
template <class Change>
void reprioritise(Waiter& waiter, Wakeups& wakeups, Change change) noexcept {
  {
    const Locked locked(waiter.lock);
    change(waiter.inherited);
    const std::uint8_t priority = std::max(waiter.base_priority.load(std::memory_order_relaxed),
                                           highest_priority(waiter.inherited));
    if (priority == waiter.priority.load(std::memory_order_relaxed)) return;
    waiter.priority.store(priority, std::memory_order_relaxed);
    // A parked waiter enlists again at its new priority. If it waits for a mutex, that passes the
    // priority on to the mutex's holder.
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
  reprioritise(waiter, wakeups, [&](InheritedPriority*& /*root*/) {
    waiter.base_priority.store(priority, std::memory_order_relaxed);
  });
}

void inherit_priority(Waiter& waiter, InheritedPriority& entry, std::uint8_t priority,
                      Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups, [&](InheritedPriority*& root) {
    erase(root, entry);
    entry.priority = priority;
    insert(root, entry);
  });
}

void end_inheritance(Waiter& waiter, InheritedPriority& entry, Wakeups& wakeups) noexcept {
  reprioritise(waiter, wakeups, [&](InheritedPriority*& root) { erase(root, entry); });
}

}  // namespace sinew::detail
