// The process's pool of stacks, which takes them from arenas (see arena.hpp for *warm* and *cold*).
// One mutex guards it. The scheduler caches stacks on each processor, and moves them in batches, so
// it rarely needs the mutex.
#include <pthread.h>

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <sinew/coro/lasting.hpp>
#include <sinew/coro/stack.hpp>
#include <stdexcept>
#include <string>

#include "context/sanitizers.hpp"
#include "stack/arena.hpp"

namespace sinew::coro {
namespace {

using detail::StackArena;
using detail::StackSlot;

/// The total size of the free stacks that keep their memory. Reusing one saves a page fault or
/// more; most have touched only a page or two of their size.
constexpr std::size_t kWarmBytes = std::size_t{sizeof(void*) == 8 ? 512 : 16} << 20;
/// The limit once the system has refused to map an arena, which shows that the program needs the
/// room.
constexpr std::size_t kWarmBytesWhenShort = std::size_t{4} << 20;

/// The limit for a scheduler's batches, since it also ages the pool, and so frees what has not been
/// reused within seconds. With kWarmBytes instead, `crowd10k` is ten times slower.
constexpr std::size_t kAgedWarmBytes = sizeof(void*) == 8 ? 32 * kWarmBytes : kWarmBytes;

/// The arenas of one stack size. Each is in one of three lists, according to its free stacks.
struct SizeClass {
  struct Entry;
  using List = std::list<Entry>;
  struct Entry : StackArena {
    Entry(std::size_t stack_size, SizeClass& owner) : StackArena(stack_size), size_class(&owner) {}
    SizeClass* size_class;
    List::iterator position;
    std::uint64_t aged_in_round = 0;
  };

  List& list_for(const StackArena& arena) noexcept {
    if (arena.warm() > 0) return warm;
    return arena.available() > 0 ? cold : full;
  }

  /// Applies `change` and moves the arena to the front of the list where it then belongs.
  template <class Change>
  void update(Entry& arena, Change change) noexcept {
    List& from = list_for(arena);
    change();
    List& to = list_for(arena);
    to.splice(to.begin(), from, arena.position);
  }

  List warm;  // with a warm stack; most recently used first
  List cold;  // with free stacks, all of them cold
  List full;  // with no free stack
};

class Pool {
 public:
  Pool() noexcept;

  StackSlot& take(std::size_t size) {
    const std::lock_guard lock(mutex_);
    SizeClass& size_class = size_classes_[size];
    if (size_class.warm.empty() && size_class.cold.empty()) add_arena(size_class, size);
    return take_from(size_class.warm.empty() ? size_class.cold.front() : size_class.warm.front());
  }

  /// Calls `use(slot)` for up to `count` stacks that are warm and have their guards.
  template <class Use>
  void take_warm(std::size_t size, std::size_t count, Use use) noexcept {
    const std::lock_guard lock(mutex_);
    const auto found = size_classes_.find(size);
    if (found == size_classes_.end()) return;
    for (SizeClass& size_class = found->second; count > 0; --count) {
      if (size_class.warm.empty() || !size_class.warm.front().has_guarded_warm()) return;
      use(take_from(size_class.warm.front()));
    }
  }

  /// Takes back the slots that `next()` gives, until that is null. It cools stacks only to make
  /// room for these within `limit`, so that no caller is held up for long.
  template <class Next>
  void give_back(std::size_t limit, Next next) noexcept {
    const std::lock_guard lock(mutex_);
    limit = is_short_ ? kWarmBytesWhenShort : std::max(limit, warm_bytes_);
    while (StackSlot* const slot = next()) {
      auto& arena = static_cast<SizeClass::Entry&>(*slot->arena);
      if (detail::guards_are_very_scarce()) arena.lower_guard(*slot);
      arena.size_class->update(arena, [&] { arena.give_back(*slot); });
      --in_use_;
      warm_bytes_ += arena.stack_size();
    }
    cool_down_to(limit);
  }

  void shrink() noexcept {
    const std::lock_guard lock(mutex_);
    cool_down_to(kWarmBytes);
  }

  void trim() noexcept {
    const std::lock_guard lock(mutex_);
    release_all();
  }

  Ageing age_one_step() noexcept {
    const std::lock_guard lock(mutex_);
    for (auto& [size, size_class] : size_classes_) {
      // Arenas that are used or aged go to the front, so those that this round has missed are last.
      if (!size_class.warm.empty() && size_class.warm.back().aged_in_round != round_) {
        age_last_arena(size_class);
        return Ageing::in_progress;
      }
    }
    ++round_;
    return warm_bytes_ > 0 ? Ageing::needs_another_round : Ageing::finished;
  }

  std::size_t in_use() noexcept {
    const std::lock_guard lock(mutex_);
    return in_use_;
  }

 private:
  StackSlot& take_from(SizeClass::Entry& arena) noexcept {
    if (arena.warm() > 0) warm_bytes_ -= arena.stack_size();
    StackSlot* slot = nullptr;
    arena.size_class->update(arena, [&] { slot = &arena.take(); });
    ++in_use_;
    return *slot;
  }

  void add_arena(SizeClass& size_class, std::size_t size) {
    try {
      size_class.cold.emplace_front(size, size_class);
    } catch (const std::exception&) {
      is_short_ = true;
      if (!release_all()) throw;  // stacks of other sizes may have had the room
      size_class.cold.emplace_front(size, size_class);
    }
    size_class.cold.front().position = size_class.cold.begin();
  }

  void age_last_arena(SizeClass& size_class) noexcept {
    SizeClass::Entry& arena = size_class.warm.back();
    // Cold stacks count too, since they take address space, and their guards may take mappings.
    const std::size_t with_free_stacks = size_class.warm.size() + size_class.cold.size();
    if (with_free_stacks * arena.capacity() > kWarmBytes / arena.stack_size() && arena.unused() &&
        arena.is_all_aged()) {
      warm_bytes_ -= arena.warm() * arena.stack_size();
      size_class.warm.pop_back();
    } else if (arena.cool_one_aged()) {
      warm_bytes_ -= arena.stack_size();
      if (arena.warm() == 0)
        size_class.cold.splice(size_class.cold.begin(), size_class.warm, arena.position);
    } else {
      arena.aged_in_round = round_;
      size_class.update(arena, [&] { arena.mark_aged(); });
    }
  }

  void cool_down_to(std::size_t bytes) noexcept {
    for (auto& [size, size_class] : size_classes_) {
      while (warm_bytes_ > bytes && !size_class.warm.empty()) {
        SizeClass::Entry& arena = size_class.warm.back();
        warm_bytes_ -= arena.warm() * size;
        if (arena.unused()) {
          size_class.warm.pop_back();
        } else {
          size_class.update(arena, [&] { arena.cool(); });
        }
      }
    }
  }

  /// Frees all unused memory. Returns whether there was any.
  bool release_all() noexcept {
    bool has_kept_any = warm_bytes_ > 0;
    for (auto& [size, size_class] : size_classes_) {
      if (size_class.cold.remove_if(std::mem_fn(&StackArena::unused)) > 0) has_kept_any = true;
    }
    cool_down_to(0);
    return has_kept_any;
  }

  std::mutex mutex_;
  std::map<std::size_t, SizeClass, std::greater<>>
      size_classes_;  // the largest stacks are cooled first
  std::size_t warm_bytes_ = 0;
  bool is_short_ = false;  // the system has refused to map an arena
  std::size_t in_use_ = 0;
  std::uint64_t round_ = 1;  // counts the rounds of age_stacks()
};

[[gnu::init_priority(kLoadFirst)]] NoDestructor<Pool> pool;

Pool::Pool() noexcept {
  const auto unlock = [] { pool->mutex_.unlock(); };
  pthread_atfork([] { pool->mutex_.lock(); }, unlock, unlock);
}

std::size_t in_whole_pages(std::size_t size) noexcept {
  const std::size_t page = detail::page_size();
  return (size + page - 1) & ~(page - 1);
}

}  // namespace

void check_stack_size(std::size_t size) {
  if (size >= kMinStackSize && size <= kMaxStackSize) return;
  throw std::invalid_argument("a stack of " + std::to_string(size) + " bytes is too " +
                              (size < kMinStackSize ? "small" : "large") +
                              ": the size must be from 16 KiB to 1 GiB");
}

// It delegates, so that its destructor runs if it throws.
Stack::Stack(std::size_t size) : Stack() {
  check_stack_size(size);
  slot_ = &pool->take(in_whole_pages(size));
  // With the pool unlocked, as this is a system call.
  if (!has_guard()) slot_->guard = detail::install_guard(slot_->arena->guard(*slot_));
}

std::size_t Stack::take_warm(std::size_t size, std::span<Stack> empty) noexcept {
  std::size_t count = 0;
  pool->take_warm(in_whole_pages(size), empty.size(),
                  [&](StackSlot& slot) { empty[count++].slot_ = &slot; });
  return count;
}

void Stack::release_all(std::span<Stack> stacks, bool ages_pool) noexcept {
  if (stacks.empty()) return;
  for (const Stack& stack : stacks) {
    if (detail::sanitized) detail::forget_frames(stack);
  }
  auto next = stacks.begin();
  pool->give_back(ages_pool ? kAgedWarmBytes : kWarmBytes, [&] {
    return next != stacks.end() ? std::exchange(next++->slot_, nullptr) : nullptr;
  });
}

void Stack::release() noexcept { release_all({this, 1}, /*ages_pool=*/false); }

std::byte* Stack::bottom() const noexcept { return slot_->arena->bottom(*slot_); }

void Stack::raise_guard() const {
  if (has_guard()) return;
  detail::raise_guard(slot_->arena->guard(*slot_));
  slot_->guard = detail::GuardKind::mapping;
}

bool Stack::lower_guard() const noexcept { return slot_->arena->lower_guard(*slot_); }

void Stack::lower_guard_if_needed() const noexcept {
  if (detail::guards_are_very_scarce()) lower_guard();
}

std::size_t stacks_in_use() noexcept { return pool->in_use(); }

Ageing age_stacks() noexcept { return pool->age_one_step(); }

void stop_ageing_stacks() noexcept { pool->shrink(); }

void trim_stacks() noexcept { pool->trim(); }

}  // namespace sinew::coro
