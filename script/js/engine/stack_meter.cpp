#include "js/engine/stack_meter.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <sinew/script/outcome.hpp>

namespace sinew::js {
namespace {

/// Ordinary programs stay within this. It is a whole number of pages everywhere.
constexpr std::size_t kFirstDepth = std::size_t{64} << 10;
/// Room for the calls that check() itself makes.
constexpr std::size_t kMargin = std::size_t{8} << 10;
/// A frame writes only some of its words. But each of the interpreter's, which are under 2 KB apart
/// from the variables that they set, saves at least seven registers side by side.
constexpr std::size_t kPostSpacing = 7;
constexpr std::size_t kPosts = 2048 / (kPostSpacing * sizeof(std::uintptr_t)) + 1;
constexpr std::uintptr_t kPost = 0x5A17'C0DE;

std::uintptr_t here() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

std::uintptr_t page_below(std::uintptr_t address) {
  static const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  return address & -page_size;
}

std::uintptr_t* words_at(std::uintptr_t address) {
  return reinterpret_cast<std::uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

StackMeter::StackMeter(std::size_t length, std::shared_ptr<Allowance> allowance) noexcept
    : share_(std::move(allowance)),
      top_(page_below(here())),
      length_(page_below(length - std::min(length, here() - top_))) {
  pay_for(kFirstDepth);
}

StackMeter::~StackMeter() {
  if (paid_ > kFirstDepth || is_exceeded()) give_back_beyond(kFirstDepth);
}

// The fence is in no frame, as far as a sanitizer knows.
[[gnu::no_sanitize_address]] bool StackMeter::is_exceeded() const noexcept {
  if (paid_ >= length_) return false;
  const std::uintptr_t* const fence = words_at(top_ - paid_);
  std::uintptr_t damage = 0;
  for (std::size_t i = 0; i < kPosts; ++i) damage |= fence[i * kPostSpacing] ^ kPost;
  return damage != 0 || here() < top_ - paid_ + kMargin;
}

void StackMeter::grow() {
  std::size_t depth = 2 * paid_;
  while (depth < length_ && here() < top_ - depth + 2 * kMargin) depth *= 2;
  if (!share_.has_room(std::min(depth, length_) - paid_)) {
    throw script::Error("out of memory: there is no room for calls this deep");
  }
  give_back_beyond(depth);
  pay_for(depth);
}

[[gnu::no_sanitize_address]] void StackMeter::pay_for(std::size_t depth) noexcept {
  depth = std::min(depth, length_);
  share_.grow(depth - std::exchange(paid_, depth));
  if (paid_ == length_) return;
  std::uintptr_t* const fence = words_at(top_ - paid_);
  for (std::size_t i = 0; i < kPosts; ++i) fence[i * kPostSpacing] = kPost;
}

void StackMeter::give_back_beyond(std::size_t depth) const noexcept {
  if (depth < length_) madvise(words_at(top_ - length_), length_ - depth, MADV_DONTNEED);
}

}  // namespace sinew::js
