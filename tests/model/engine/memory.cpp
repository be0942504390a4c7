// Memory. The code under check is compiled with -fsanitize=thread, but linked to the functions at
// the end of this file instead of the sanitizer. So each of its accesses goes to Relacy: a plain
// one to the race detector, and an atomic one to the model of C++'s memory orders.
#include "engine/engine.hpp"
#include "engine/image.hpp"
#include "engine/search.hpp"

namespace model {
namespace {

/// The last few stores to an atomic object, any of which a load may be allowed to see.
struct History {
  History() : stores(running_thread()) {
    stores.history_[0].acq_rel_timestamp_ = 0;  // the cell checks that it was made before its use
  }

  rl::atomic_data_impl<kThreads> stores;
  std::array<std::uint64_t, rl::atomic_history_size> values{};
  unsigned latest = 0;
};

/// A variable, known by the address at which it starts.
struct Cell {
  const void* address = nullptr;
  Cell** slot = nullptr;
  const void* last_use = nullptr;
  History* history = nullptr;
  bool retired = false;
  rl::var_data_impl<kThreads> accesses{};
};

struct Range {
  const void* start;
  const void* end;
  [[nodiscard]] bool holds(const void* address) const { return address >= start && address < end; }
};

/// A vector that never allocates, since Relacy counts what is allocated during an execution.
template <class T, std::size_t Capacity>
class Pool {
 public:
  template <class... Args>
  T& add(Args... args) noexcept {
    assume(size_ < Capacity, "the check is too large for the engine");
    return *::new (&items()[size_++]) T{args...};
  }
  T* begin() noexcept { return items(); }
  T* end() noexcept { return items() + size_; }
  void clear() noexcept { size_ = 0; }

 private:
  T* items() noexcept { return reinterpret_cast<T*>(room_.data()); }

  alignas(T) std::array<std::byte, Capacity * sizeof(T)> room_;
  std::size_t size_ = 0;
};

constexpr int kSlotBits = 15;
std::array<Cell*, 1 << kSlotBits> slots;
Pool<Cell, slots.size() / 2> cells;
Pool<History, 4096> histories;
Pool<Range, 4096> retired_ranges;

/// What has been published by a light fence, and by a heavy one.
rl::sync_var<kThreads> light_fences;
rl::sync_var<kThreads> heavy_fences;

std::array<std::byte, std::size_t{64} << 20> arena;
std::size_t arena_used = 0;
std::size_t arena_lasting = 0;  // taken before the first execution

Cell& cell_at(const void* address) noexcept {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::size_t index = reinterpret_cast<std::uintptr_t>(address) * kGoldenRatio >> (64 - kSlotBits);
  for (; slots[index] != nullptr; index = (index + 1) % slots.size()) {
    if (slots[index]->address == address) return *slots[index];
  }
  Cell& cell = *(slots[index] = &cells.add(address, &slots[index]));
  cell.retired =
      std::ranges::any_of(retired_ranges, [&](Range each) { return each.holds(address); });
  return cell;
}

void use(Cell& cell, bool writes, const void* place) noexcept {
  rl::thread_info_base& thread = running_thread();
  if (cell.retired || !(writes ? cell.accesses.store(thread) : cell.accesses.load(thread))) {
    record("(its last use)", cell.last_use, cell.address);
    record(writes ? "write" : "read", place, cell.address);
    fail(cell.retired ? "use of freed memory" : "data race");
  }
  cell.last_use = place;
  if (writes) cell.history = nullptr;  // any atomic object there has been made anew
}

void access(const void* address, std::size_t size, bool writes, const void* place) noexcept {
  if (!is_concurrent || image.is_thread_local(address)) return;
  for (std::size_t offset = 0; offset < size; offset += sizeof(void*)) {
    use(cell_at(static_cast<const std::byte*>(address) + offset), writes, place);
  }
}

unsigned load_in_order(History& history, int order) noexcept {
  rl::thread_info_base& thread = running_thread();
  if (order == __ATOMIC_RELAXED) return thread.atomic_load_relaxed(&history.stores);
  if (order == __ATOMIC_SEQ_CST) return thread.atomic_load_seq_cst(&history.stores);
  return thread.atomic_load_acquire(&history.stores);
}

unsigned store_in_order(History& history, int order) noexcept {
  rl::thread_info_base& thread = running_thread();
  if (order == __ATOMIC_RELAXED) return thread.atomic_store_relaxed(&history.stores);
  if (order == __ATOMIC_SEQ_CST) return thread.atomic_store_seq_cst(&history.stores);
  return thread.atomic_store_release(&history.stores);
}

unsigned update_in_order(History& history, int order) noexcept {
  rl::thread_info_base& thread = running_thread();
  bool unseen = false;
  if (order == __ATOMIC_RELAXED) return thread.atomic_rmw_relaxed(&history.stores, unseen);
  if (order == __ATOMIC_RELEASE) return thread.atomic_rmw_release(&history.stores, unseen);
  if (order == __ATOMIC_ACQ_REL) return thread.atomic_rmw_acq_rel(&history.stores, unseen);
  if (order == __ATOMIC_SEQ_CST) return thread.atomic_rmw_seq_cst(&history.stores, unseen);
  return thread.atomic_rmw_acquire(&history.stores, unseen);
}

/// One atomic operation. The object itself always holds the latest value.
template <class T>
class Atomic {
 public:
  Atomic(T* object, const void* place) noexcept : object_(object), place_(place) {
    if (!is_concurrent || image.is_thread_local(object)) return;
    step_at(place);
    Cell& cell = cell_at(object);
    use(cell, false, place);  // which races with making or freeing the object
    if (cell.history == nullptr) {
      cell.history = &histories.add();
      cell.history->values[0] = *object;
    }
    history_ = cell.history;
    assume(history_->values[history_->latest] == *object,
           "code that is not instrumented has changed an atomic: see COMPILED in prepare.py");
  }

  T load(int order) noexcept {
    if (history_ == nullptr) return *object_;
    const unsigned index = load_in_order(*history_, order);
    record(index == history_->latest ? "load" : "stale load", place_, object_,
           history_->values[index]);
    return static_cast<T>(history_->values[index]);
  }

  void store(T value, int order) noexcept {
    if (history_ != nullptr) note("store", store_in_order(*history_, order), value);
    *object_ = value;
  }

  template <class Change>
  T update(Change change, T operand, int order) noexcept {
    const auto value = static_cast<T>(change(*object_, operand));
    if (history_ != nullptr) note("update", update_in_order(*history_, order), value);
    return std::exchange(*object_, value);
  }

  bool compare_exchange(T* expected, T value, int order, int failure_order, bool weak) noexcept {
    const bool is_unlucky = weak && history_ != nullptr && search.by_chance(16);
    if (*object_ == *expected && !is_unlucky) {
      update(replace, value, order);
      return true;
    }
    *expected = *object_;
    if (history_ == nullptr) return false;
    record("failed update", place_, object_, *object_);
    rl::thread_info_base& thread = running_thread();
    if (failure_order == __ATOMIC_RELAXED) {
      thread.atomic_load_relaxed_rmw(&history_->stores);
    } else {
      thread.atomic_load_acquire_rmw(&history_->stores);
    }
    return false;
  }

  static T replace(T /*old*/, T value) noexcept { return value; }

 private:
  void note(const char* action, unsigned index, T value) noexcept {
    history_->values[history_->latest = index] = value;
    record(action, place_, object_, value);
  }

  T* object_;
  const void* place_;
  History* history_ = nullptr;
};

}  // namespace

void forget_memory() noexcept {
  for (const Cell& cell : cells) *cell.slot = nullptr;
  cells.clear();
  histories.clear();
  retired_ranges.clear();
  light_fences.iteration_begin();
  heavy_fences.iteration_begin();
  arena_used = arena_lasting;
}

void heavy_fence() noexcept {
  step_at(__builtin_return_address(0));
  record("membarrier", __builtin_return_address(0));
  light_fences.acquire(&running_thread());
  heavy_fences.release(&running_thread());
}

void* allocate(std::size_t size, std::size_t alignment) noexcept {
  void* memory = arena.data() + arena_used + sizeof size;
  std::size_t room = arena.size() - arena_used - sizeof size;
  assume(std::align(alignment, size, memory, room) != nullptr, "the check takes too much memory");
  arena_used = arena.size() - room + size;
  if (!rl::is_ctx()) arena_lasting = arena_used;
  static_cast<std::size_t*>(memory)[-1] = size;
  return memory;
}

void deallocate(void* memory) noexcept {
  if (!Range{arena.data(), arena.data() + arena.size()}.holds(memory)) return;
  const std::size_t size = static_cast<std::size_t*>(memory)[-1];
  revive(memory, size);  // a pool may have retired parts of it
  retire(memory, size);
}

void retire(const void* memory, std::size_t size) noexcept {
  if (!is_concurrent) return;
  const Range range = retired_ranges.add(memory, static_cast<const std::byte*>(memory) + size);
  for (Cell& cell : cells) {
    if (!range.holds(cell.address) || cell.retired) continue;
    use(cell, true, __builtin_return_address(0));
    cell.retired = true;
  }
}

void revive(const void* memory, std::size_t size) noexcept {
  const Range range{memory, static_cast<const std::byte*>(memory) + size};
  bool was_retired = false;
  for (Range& each : retired_ranges) {
    if (!range.holds(each.start)) continue;
    each = {};
    was_retired = true;
  }
  if (!was_retired) return;
  for (Cell& cell : cells) cell.retired = cell.retired && !range.holds(cell.address);
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
#define HERE __builtin_return_address(0)

#define UPDATE(T, bits, name, change)                               \
  T __tsan_atomic##bits##_##name(T* object, T operand, int order) { \
    return Atomic(object, HERE).update(change, operand, order);     \
  }

#define COMPARE_EXCHANGE(T, bits, name, weak)                                                    \
  int __tsan_atomic##bits##_##name(T* object, T* expected, T value, int order, int failure) {    \
    return Atomic(object, HERE).compare_exchange(expected, value, order, failure, weak) ? 1 : 0; \
  }

#define ATOMIC(T, bits)                                                                           \
  T __tsan_atomic##bits##_load(T* object, int order) { return Atomic(object, HERE).load(order); } \
  void __tsan_atomic##bits##_store(T* object, T value, int order) {                               \
    Atomic(object, HERE).store(value, order);                                                     \
  }                                                                                               \
  UPDATE(T, bits, exchange, Atomic<T>::replace)                                                   \
  UPDATE(T, bits, fetch_add, std::plus())                                                         \
  UPDATE(T, bits, fetch_sub, std::minus())                                                        \
  UPDATE(T, bits, fetch_and, std::bit_and())                                                      \
  UPDATE(T, bits, fetch_or, std::bit_or())                                                        \
  UPDATE(T, bits, fetch_xor, std::bit_xor())                                                      \
  COMPARE_EXCHANGE(T, bits, compare_exchange_strong, false)                                       \
  COMPARE_EXCHANGE(T, bits, compare_exchange_weak, true)

#define PLAIN(size)                                                             \
  void __tsan_read##size(void* address) { access(address, size, false, HERE); } \
  void __tsan_write##size(void* address) { access(address, size, true, HERE); }

extern "C" {

ATOMIC(std::uint8_t, 8)
ATOMIC(std::uint16_t, 16)
ATOMIC(std::uint32_t, 32)
ATOMIC(std::uint64_t, 64)

PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)

void __tsan_read_range(void* address, std::size_t size) { access(address, size, false, HERE); }
void __tsan_write_range(void* address, std::size_t size) { access(address, size, true, HERE); }
void __tsan_vptr_update(void** pointer, void* value) {
  access(static_cast<void*>(pointer), sizeof value, *pointer != value, HERE);
}

void __tsan_atomic_thread_fence(int order) {
  if (!is_concurrent || order == __ATOMIC_RELAXED) return;
  rl::thread_info<kThreads>& thread = running_thread();
  if (order == __ATOMIC_SEQ_CST) {
    return thread.atomic_thread_fence_seq_cst(rl::ctx().seq_cst_fence_order_);
  }
  if (order != __ATOMIC_RELEASE) thread.atomic_thread_fence_acquire();
  if (order >= __ATOMIC_RELEASE) thread.atomic_thread_fence_release();
}

/// Without it the compiler may move accesses past the point at which membarrier() interrupts.
void __tsan_atomic_signal_fence(int order) {
  if (!is_concurrent || order != __ATOMIC_SEQ_CST) return;
  heavy_fences.acquire(&running_thread());
  light_fences.release(&running_thread());
}

void __tsan_init() {}
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)

}  // namespace model
