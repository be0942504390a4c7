// Finds a descriptor number's state without a lock, in a tree of three levels that only ever grows.
// Any number that the kernel can give has a place, and memory is spent only around those in use.
#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <sinew/coro/lasting.hpp>

#include "platform/blocking_mutex.hpp"
#include "runtime/reactor/descriptor_state.hpp"

namespace sinew::detail {

class DescriptorTable {
 public:
  static DescriptorState* find(int number) noexcept {
    if (number < 0) return nullptr;
    const Branch* const branch = slot_for_branch(number).load(std::memory_order_acquire);
    Leaf* const leaf =
        branch != nullptr ? (*branch)[leaf_index(number)].load(std::memory_order_acquire) : nullptr;
    return leaf != nullptr ? &leaf->states[static_cast<std::size_t>(number) % kLeafSize] : nullptr;
  }

  static void prepare_for_forks() noexcept {
    owner = getpid();
    pthread_atfork([] { growing.lock(); }, [] { growing.unlock(); }, start_in_child);
  }

  static void grow_to(int number) {
    const ErrnoKeeper keeper;
    const std::lock_guard lock(growing);
    std::atomic<Branch*>& branch = slot_for_branch(number);
    if (branch == nullptr) branch = new Branch{};
    std::atomic<Leaf*>& slot = (*branch)[leaf_index(number)];
    if (slot != nullptr) return;
    auto* const leaf = new Leaf{.states{}, .older = newest};
    const int first = number - number % static_cast<int>(kLeafSize);
    for (int offset = 0; DescriptorState & state : leaf->states) state.number_ = first + offset++;
    newest = leaf;
    slot = leaf;
  }

  template <class Visit>
  static void for_each_in_use(Visit visit) noexcept {
    for (Leaf* leaf = newest; leaf != nullptr; leaf = leaf->older) {
      for (DescriptorState& state : leaf->states) {
        if (state.is_in_use()) visit(state);
      }
    }
  }

  /// The process whose descriptors the states describe.
  static inline std::atomic<pid_t> owner{0};

 private:
  /// One leaf serves a small program, and one branch serves half a million descriptors.
  static constexpr std::size_t kLeafSize = 128;
  static constexpr std::size_t kBranchSize = 4096;

  struct Leaf {
    std::array<DescriptorState, kLeafSize> states;
    /// All leaves are in one list, from `newest`, so that visiting them need not search the tree.
    Leaf* older;
  };
  using Branch = std::array<std::atomic<Leaf*>, kBranchSize>;

  static std::atomic<Branch*>& slot_for_branch(int number) noexcept {
    return branches[static_cast<std::size_t>(number) / kLeafSize / kBranchSize];
  }
  static std::size_t leaf_index(int number) noexcept {
    return static_cast<std::size_t>(number) / kLeafSize % kBranchSize;
  }

  static void start_in_child() noexcept {
    owner = getpid();
    for (Leaf* leaf = newest; leaf != nullptr; leaf = leaf->older) {
      for (DescriptorState& state : leaf->states) {
        if (state.is_in_use() || state.generation() != 0) state.reset_after_fork();
      }
    }
    growing.unlock();
  }

  static inline std::array<std::atomic<Branch*>, (1U << 31) / kLeafSize / kBranchSize> branches{};
  static inline std::atomic<Leaf*> newest{nullptr};
  static inline BlockingMutex growing;
};

[[gnu::constructor(coro::kLoadFirst)]] static void prepare_descriptors_for_forks() {
  DescriptorTable::prepare_for_forks();
}

DescriptorState* DescriptorState::find(int number) noexcept {
  return DescriptorTable::find(number);
}

DescriptorState& DescriptorState::of(int number) {
  DescriptorState* state = nullptr;
  while ((state = find(number)) == nullptr) DescriptorTable::grow_to(number);
  return *state;
}

void DescriptorState::evict_all(const PollSet& set) noexcept {
  DescriptorTable::for_each_in_use([&](DescriptorState& state) { state.evict(set); });
}

bool DescriptorState::any_is_awaited() noexcept {
  bool found = false;
  DescriptorTable::for_each_in_use([&](DescriptorState& state) {
    if (found) return;
    const Locked locked(state.lock_);
    found = !std::ranges::all_of(state.queues(), &WaitQueue::empty);
  });
  return found;
}

bool DescriptorState::belong_to_this_process() noexcept {
  return DescriptorTable::owner == getpid();
}

}  // namespace sinew::detail
