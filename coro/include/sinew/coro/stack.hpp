// Guarded stacks from a pool that the whole process shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <sinew/coro/standard.hpp>
#include <span>
#include <utility>

namespace sinew::coro {

inline constexpr std::size_t kDefaultStackSize = std::size_t{256} << 10;
/// Throwing an exception or taking a signal needs most of this.
inline constexpr std::size_t kMinStackSize = std::size_t{16} << 10;
inline constexpr std::size_t kMaxStackSize = std::size_t{1} << 30;

/// Throws std::invalid_argument, naming the limits, unless a stack can have this size.
void check_stack_size(std::size_t size);

namespace detail {
class StackArena;

enum class GuardKind : std::uint8_t {
  none,
  mapping,  // by mprotect(), which takes two of the process's limited mappings
  marker,   // by MADV_GUARD_INSTALL, which takes none, and so is never lowered
};

struct StackSlot {
  std::byte* top;
  StackArena* arena;
  void* attachment = nullptr;
  void* saved_registers = nullptr;
  GuardKind guard = GuardKind::none;
};
}  // namespace detail

/// Owns one stack, with an inaccessible guard of at least 16 KiB below it. Only the pages that a
/// coroutine touches take memory. Any thread may make or destroy one.
class Stack {
 public:
  Stack() noexcept = default;
  /// At least `size` usable bytes. Throws std::invalid_argument for a size outside the limits and
  /// std::system_error, naming the cause, when the system has no room.
  explicit Stack(std::size_t size);
  Stack(Stack&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)) {}
  Stack& operator=(Stack&& other) noexcept {
    Stack old(std::move(*this));
    slot_ = std::exchange(other.slot_, nullptr);
    return *this;
  }
  [[gnu::always_inline]] ~Stack() {
    if (slot_ != nullptr) release();
  }

  explicit operator bool() const noexcept { return slot_ != nullptr; }
  [[nodiscard]] std::byte* top() const noexcept { return slot_->top; }
  [[nodiscard]] std::byte* bottom() const noexcept;

  /// A pointer that the stack's user keeps with it. It must be null again when the stack is freed.
  [[nodiscard]] void* attachment() const noexcept { return slot_->attachment; }
  void attach(void* pointer) noexcept { slot_->attachment = pointer; }

  /// Before Linux 6.13 a guard costs two of the process's limited mappings. When those are scarce,
  /// a stack that is not running may be without one. Whoever switches to it must then raise that.
  [[nodiscard]] bool has_guard() const noexcept { return slot_->guard != detail::GuardKind::none; }
  /// Does nothing if it has one. Throws std::system_error when the process has run out of mappings.
  void raise_guard() const;
  /// Frees the guard's mappings. Returns false, and changes nothing, if it has taken none.
  bool lower_guard() const noexcept;
  /// The same, but only if mappings are very scarce. It is for a coroutine that suspends, since no
  /// scheduler can take that one's guard later.
  void lower_guard_if_needed() const noexcept;
  /// A place for Context::registers, for a user who takes them out of the Context so that nobody
  /// can resume the stack while it has no guard.
  [[nodiscard]] void*& saved_registers() const noexcept { return slot_->saved_registers; }

  /// Fills the start of `empty` with unused stacks of this size that still have their memory and
  /// their guards, and returns how many there were. It locks the pool only once.
  [[nodiscard]] static std::size_t take_warm(std::size_t size, std::span<Stack> empty) noexcept;
  /// Frees the stacks, and locks the pool only once. The pool keeps the memory of far more stacks
  /// for a caller that `ages_pool`, by calling age_stacks() every second or so.
  static void release_all(std::span<Stack> stacks, bool ages_pool) noexcept;

 private:
  void release() noexcept;

  detail::StackSlot* slot_ = nullptr;
};

/// Whether the process can afford more guards that take mappings.
enum class GuardSupply : std::uint8_t {
  ample,
  scarce,     // whoever raises a guard should lower that of a stack which has not run lately
  exhausted,  // no stack but a running one should keep its guard
};
[[nodiscard]] GuardSupply guard_supply() noexcept;

/// How many Stack objects own a stack.
[[nodiscard]] std::size_t stacks_in_use() noexcept;

/// Gives the memory of every unused stack back to the system. The pool does so by itself for all
/// but the most recently used ones.
void trim_stacks() noexcept;

enum class Ageing : std::uint8_t { in_progress, needs_another_round, finished };

/// Does one short step of a *round*: a pass over the unused stacks, which frees the memory of those
/// that have not been used since the previous round. Some thousands stay mapped, so using them
/// again allocates nothing. Schedulers call this by themselves.
[[nodiscard]] Ageing age_stacks() noexcept;
/// For a caller that has aged the pool, and will make no more rounds: frees what the pool has kept
/// beyond its usual limit.
void stop_ageing_stacks() noexcept;

}  // namespace sinew::coro
