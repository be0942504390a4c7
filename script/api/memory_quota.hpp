// The memory that one program may hold, in its engines and in the copies between them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace sinew::js {

/// Is kept free of copies between threads, so that a program can catch the refusal of one.
inline constexpr std::size_t kRoomForAnError = std::size_t{256} << 10;

/// A program's threads share a processor, so this needs no lock.
struct Allowance {
  std::size_t limit;
  std::size_t used = 0;
  /// What the engines have taken from malloc. It includes the blocks that they have freed and keep
  /// for reuse, which are not `used`.
  std::size_t held = 0;
};

/// A part of an allowance, which goes back when this is destroyed.
class Share {
 public:
  explicit Share(std::shared_ptr<Allowance> allowance) noexcept
      : allowance_(std::move(allowance)) {}
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { shrink(size_); }

  [[nodiscard]] const std::shared_ptr<Allowance>& allowance() const noexcept { return allowance_; }
  [[nodiscard]] bool has_room(std::size_t more) const noexcept {
    return more <= allowance_->limit - std::min(allowance_->used, allowance_->limit);
  }
  void grow(std::size_t more) noexcept {
    size_ += more;
    allowance_->used += more;
  }
  void shrink(std::size_t less) noexcept {
    size_ -= less;
    allowance_->used -= less;
  }

 private:
  std::shared_ptr<Allowance> allowance_;
  std::size_t size_ = 0;
};

}  // namespace sinew::js
