// The pool of stacks. One mutex guards it; the scheduler keeps a few stacks on each processor and
// so rarely comes here.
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

using detail::Slab;
using detail::StackSlot;

/// The total size of the free stacks that keep their memory. Reusing one saves a page fault or
/// more; most have touched only a page or two of their size.
constexpr std::size_t kWarmBytes = std::size_t{sizeof(void*) == 8 ? 512 : 16} << 20;
/// The same once the system has refused a slab, which shows that the program needs the room.
constexpr std::size_t kWarmBytesWhenShort = std::size_t{4} << 20;

/// If crowds that are larger than that come again and again, unused slabs are weighed, and kept up
/// to this much real memory: 10,000 shallow stacks. A small address space has no room for them.
constexpr std::size_t kLightBytes = std::size_t{sizeof(void*) == 8 ? 64 : 0} << 20;

/// The slabs of one stack size, each in the list that its free stacks put it in.
struct Shelf {
  struct Entry;
  using List = std::list<Entry>;
  struct Entry : Slab {
    Entry(std::size_t stack_size, Shelf& owner) : Slab(stack_size), shelf(&owner) {}
    Shelf* shelf;
    List::iterator position;
    std::size_t weight = 0;  // while it is light
    std::uint64_t aged_in_round = 0;
    std::uint64_t set_aside_in_round = 0;
  };

  List& list_for(const Slab& slab) noexcept {
    if (slab.warm() > 0) return warm;
    return slab.available() > 0 ? cold : full;
  }

  /// Applies `change` and moves the slab to the front of the list where it then belongs.
  template <class Change>
  void update(Entry& slab, Change change) noexcept {
    List& from = list_for(slab);
    change();
    List& to = list_for(slab);
    to.splice(to.begin(), from, slab.position);
  }

  List warm;  // most recently used first
  List cold;
  List full;
  List light;  // unused, and set aside with their memory
};

class Pool {
 public:
  Pool() noexcept;

  StackSlot& take(std::size_t size) {
    const std::lock_guard lock(mutex_);
    Shelf& shelf = shelves_[size];
    if (shelf.warm.empty() && !shelf.light.empty()) bring_back_light(shelf);
    if (shelf.warm.empty() && shelf.cold.empty()) add_slab(shelf, size);
    Shelf::Entry& slab = shelf.warm.empty() ? shelf.cold.front() : shelf.warm.front();
    if (slab.warm() > 0) warm_bytes_ -= size;
    StackSlot* slot = nullptr;
    shelf.update(slab, [&] { slot = &slab.take(); });
    ++in_use_;
    return *slot;
  }

  void give_back(const StackSlot& slot) noexcept {
    const std::lock_guard lock(mutex_);
    auto& slab = static_cast<Shelf::Entry&>(*slot.slab);
    slab.shelf->update(slab, [&] { slab.give_back(slot); });
    --in_use_;
    warm_bytes_ += slab.stack_size();
    cool_down_to(warm_limit_);  // a slab at a time, so that no caller is held up for long
  }

  void trim() noexcept {
    const std::lock_guard lock(mutex_);
    release_all();
  }

  Ageing age_one_step() noexcept {
    const std::lock_guard lock(mutex_);
    for (auto& [size, shelf] : shelves_) {
      // Slabs that are used or aged go to the front, so those that this round has missed are last.
      if (!shelf.warm.empty() && shelf.warm.back().aged_in_round != round_) {
        age_last_slab(shelf);
        return Ageing::in_progress;
      }
      if (!shelf.light.empty() && shelf.light.back().set_aside_in_round != round_) {
        light_bytes_ -= shelf.light.back().weight;
        shelf.light.pop_back();
        return Ageing::in_progress;
      }
    }
    ++round_;
    return warm_bytes_ + light_bytes_ > 0 ? Ageing::needs_another_round : Ageing::finished;
  }

  std::size_t in_use() noexcept {
    const std::lock_guard lock(mutex_);
    return in_use_;
  }

 private:
  void add_slab(Shelf& shelf, std::size_t size) {
    try {
      shelf.cold.emplace_front(size, shelf);
      if (has_unmapped_ && warm_limit_ == kWarmBytes) light_limit_ = kLightBytes;
    } catch (const std::exception&) {
      warm_limit_ = kWarmBytesWhenShort;
      if (!release_all()) throw;  // stacks of other sizes may have had the room
      shelf.cold.emplace_front(size, shelf);
    }
    shelf.cold.front().position = shelf.cold.begin();
  }

  void age_last_slab(Shelf& shelf) noexcept {
    Shelf::Entry& slab = shelf.warm.back();
    if (slab.cool_one_aged()) {
      warm_bytes_ -= slab.stack_size();
      if (slab.warm() == 0) shelf.cold.splice(shelf.cold.begin(), shelf.warm, slab.position);
    } else {
      slab.aged_in_round = round_;
      shelf.update(slab, [&] { slab.mark_aged(); });
    }
  }

  void cool_down_to(std::size_t bytes) noexcept {
    for (auto& [size, shelf] : shelves_) {
      while (warm_bytes_ > bytes && !shelf.warm.empty()) {
        Shelf::Entry& slab = shelf.warm.back();
        warm_bytes_ -= slab.warm() * size;
        if (!slab.unused()) {
          shelf.update(slab, [&] { slab.cool(); });
        } else if (!set_aside_if_light(slab)) {
          has_unmapped_ = true;
          shelf.warm.pop_back();
        }
      }
    }
  }

  bool set_aside_if_light(Shelf::Entry& slab) noexcept {
    if (light_bytes_ + slab.warm() * detail::page_size() > light_limit_) return false;
    const std::optional<std::size_t> weight = slab.weigh();
    if (!weight || light_bytes_ + *weight > light_limit_) return false;
    light_bytes_ += slab.weight = *weight;
    slab.set_aside_in_round = round_;
    slab.shelf->light.splice(slab.shelf->light.begin(), slab.shelf->warm, slab.position);
    return true;
  }

  void bring_back_light(Shelf& shelf) noexcept {
    const Shelf::Entry& slab = shelf.light.front();
    light_bytes_ -= slab.weight;
    warm_bytes_ += slab.warm() * slab.stack_size();
    shelf.warm.splice(shelf.warm.begin(), shelf.light, slab.position);
  }

  /// Returns whether it had kept anything.
  bool release_all() noexcept {
    bool has_kept_any = warm_bytes_ + light_bytes_ > 0;
    light_bytes_ = light_limit_ = 0;
    for (auto& [size, shelf] : shelves_) {
      shelf.light.clear();
      if (shelf.cold.remove_if(std::mem_fn(&Slab::unused)) > 0) has_kept_any = true;
    }
    cool_down_to(0);
    has_unmapped_ = false;
    return has_kept_any;
  }

  std::mutex mutex_;
  std::map<std::size_t, Shelf, std::greater<>> shelves_;  // the largest stacks are cooled first
  std::size_t warm_bytes_ = 0;
  std::size_t warm_limit_ = kWarmBytes;
  std::size_t light_bytes_ = 0;
  std::size_t light_limit_ = 0;
  bool has_unmapped_ = false;
  std::size_t in_use_ = 0;
  std::uint64_t round_ = 1;  // of ageing
};

[[gnu::init_priority(kLoadFirst)]] NoDestructor<Pool> pool;

Pool::Pool() noexcept {
  const auto unlock = [] { pool->mutex_.unlock(); };
  pthread_atfork([] { pool->mutex_.lock(); }, unlock, unlock);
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
  const std::size_t page = detail::page_size();
  slot_ = &pool->take((size + page - 1) & ~(page - 1));
  if (needs_guarding()) detail::admit_roaming_guard();
}

void Stack::release() noexcept {
  if (detail::sanitized) detail::forget_frames(*this);
  pool->give_back(*slot_);
}

std::byte* Stack::bottom() const noexcept { return slot_->slab->bottom(*slot_); }

bool Stack::needs_guarding() const noexcept {
  return slot_->slab->guard_kind(*slot_) == detail::GuardKind::roaming;
}

void Stack::raise_guard() const {
  if (needs_guarding()) detail::raise_roaming_guard(slot_->slab->guard(*slot_));
}

void Stack::lower_guard() const noexcept {
  if (needs_guarding()) detail::lower_roaming_guard(slot_->slab->guard(*slot_));
}

std::size_t stacks_in_use() noexcept { return pool->in_use(); }

Ageing age_stacks() noexcept { return pool->age_one_step(); }

void trim_stacks() noexcept { pool->trim(); }

}  // namespace sinew::coro
