// The memory quota: how much one program may hold, in its engines, their stacks, and the values
// that it copies between threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace sinew::api {

/// Copies between threads leave this much of the quota free, so that a program has the memory to
/// catch the error when a copy is refused.
inline constexpr std::size_t kRoomForAnError = std::size_t{256} << 10;

/// A program's threads share a processor, so this needs no lock.
struct MemoryQuota {
  [[nodiscard]] std::size_t room() const noexcept { return limit - std::min(used, limit); }

  std::size_t limit;
  std::size_t used = 0;
  /// The bytes that the engines have taken from malloc. Unlike `used`, it includes the blocks that
  /// they have freed and keep for reuse.
  std::size_t held = 0;
};

/// Bytes that are counted against a quota until this object is destroyed.
class MemoryCharge {
 public:
  explicit MemoryCharge(std::shared_ptr<MemoryQuota> quota) noexcept : quota_(std::move(quota)) {}
  MemoryCharge(const MemoryCharge&) = delete;
  MemoryCharge& operator=(const MemoryCharge&) = delete;
  ~MemoryCharge() { shrink(size_); }

  [[nodiscard]] const std::shared_ptr<MemoryQuota>& quota() const noexcept { return quota_; }
  [[nodiscard]] bool has_room(std::size_t more) const noexcept { return more <= quota_->room(); }
  void grow(std::size_t more) noexcept {
    size_ += more;
    quota_->used += more;
  }
  void shrink(std::size_t less) noexcept {
    size_ -= less;
    quota_->used -= less;
  }

 private:
  std::shared_ptr<MemoryQuota> quota_;
  std::size_t size_ = 0;
};

}  // namespace sinew::api
