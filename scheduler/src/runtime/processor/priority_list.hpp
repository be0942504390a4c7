// An intrusive list for each of the 256 priorities, and a quick way to the highest that has items.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <sinew/detail/list.hpp>
#include <sinew/detail/waiter.hpp>
#include <utility>

namespace sinew::detail {

/// `top_` and `occupied_` may overstate what is here, and are corrected only when first() finds the
/// top level empty. So a program that uses one priority never touches the bitmap.
template <class T, class Tag>
class PriorityList {
 public:
  using Level = List<T, Tag>;

  PriorityList() noexcept {
    set_top(kDefaultPriority);
    occupy(kDefaultPriority);
  }

  [[gnu::always_inline]] void push_back(Link<Tag>& item, std::uint8_t priority) noexcept {
    level_for_push(priority).push_back(item);
  }
  void push_front(Link<Tag>& item, std::uint8_t priority) noexcept {
    level_for_push(priority).push_front(item);
  }
  static void remove(Link<Tag>& item) noexcept { Level::remove(item); }

  /// The oldest item of the highest priority, or null.
  [[gnu::always_inline]] T* first() noexcept {
    if (top_->empty()) [[unlikely]] {
      if (!descend()) return nullptr;
    }
    return static_cast<T*>(top_->next);
  }

  /// The level that first() was in.
  [[nodiscard]] Level& top() const noexcept { return *top_; }

  /// No item has a higher priority. Any thread may ask.
  [[nodiscard]] std::uint8_t top_priority() const noexcept {
    return top_priority_.load(std::memory_order_relaxed);
  }

  /// For a caller that links an item into the middle of its level.
  [[gnu::always_inline]] Level& level_for_push(std::uint8_t priority) noexcept {
    Level& level = levels_[priority];
    if (&level != top_) [[unlikely]] {
      occupy(priority);
      if (&level > top_) set_top(priority);
    }
    return level;
  }

  [[nodiscard]] const Level* levels() const noexcept { return levels_.data(); }

  /// Visits items in the order in which first() would give them, until `visit` returns false. It
  /// may remove the item that it is given.
  template <class Visit>
  void for_each(Visit visit) {
    for (int priority = highest_below(kLevels); priority >= 0; priority = highest_below(priority)) {
      const Level& level = levels_[static_cast<std::size_t>(priority)];
      for (T* item = level.first(); item != nullptr;) {
        if (!visit(*std::exchange(item, level.after(*item)))) return;
      }
    }
  }

 private:
  static constexpr int kLevels = kMaxPriority + 1;
  static constexpr unsigned kWordBits = 64;

  void set_top(std::uint8_t priority) noexcept {
    top_ = &levels_[priority];
    top_priority_.store(priority, std::memory_order_relaxed);
  }

  static std::uint64_t bit(unsigned priority) noexcept {
    return std::uint64_t{1} << priority % kWordBits;
  }
  void occupy(unsigned priority) noexcept { occupied_[priority / kWordBits] |= bit(priority); }

  /// -1 if there is none.
  [[nodiscard]] int highest_below(int limit) const noexcept {
    while (limit > 0) {
      const auto highest = static_cast<unsigned>(limit - 1);
      const std::uint64_t word = occupied_[highest / kWordBits] << (~highest % kWordBits);
      if (word != 0) return limit - 1 - std::countl_zero(word);
      limit -= static_cast<int>(highest % kWordBits) + 1;
    }
    return -1;
  }

  [[gnu::noinline]] bool descend() noexcept {
    while (top_->empty()) {
      const auto priority = static_cast<unsigned>(top_ - levels_.data());
      const int lower = highest_below(static_cast<int>(priority));
      if (lower < 0) return false;
      occupied_[priority / kWordBits] &= ~bit(priority);
      set_top(static_cast<std::uint8_t>(lower));
    }
    return true;
  }

  Level* top_ = nullptr;  // no higher level has items
  std::atomic<std::uint8_t> top_priority_{0};
  std::array<std::uint64_t, kLevels / kWordBits>
      occupied_{};  // a bit for each level that may have items
  std::array<Level, kLevels> levels_;
};

}  // namespace sinew::detail
