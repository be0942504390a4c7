// Places and checks the canaries that measure an engine's stack.
#include "js/engine/stack_meter.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <sinew/script/outcome.hpp>

namespace sinew::js {
namespace {

/// The depth that is counted from the start. Ordinary programs stay within it, and it is a whole
/// number of pages on every platform.
constexpr std::size_t kFirstDepth = std::size_t{64} << 10;
/// Room for the calls that check() itself makes.
constexpr std::size_t kMargin = std::size_t{8} << 10;
/// A frame writes only some of its words, so one canary is not enough. But each frame of the
/// interpreter saves at least seven registers side by side, and is under 2 KB apart from the
/// variables that it sets. So a canary every seven words, over 2 KB, cannot be missed.
constexpr std::size_t kCanarySpacing = 7;
constexpr std::size_t kCanaryCount = 2048 / (kCanarySpacing * sizeof(std::uintptr_t)) + 1;
constexpr std::uintptr_t kCanary = 0x5A17'C0DE;

std::uintptr_t here() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

std::uintptr_t page_below(std::uintptr_t address) {
  static const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  return address & -page_size;
}

std::uintptr_t* words_at(std::uintptr_t address) {
  return reinterpret_cast<std::uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

StackMeter::StackMeter(std::size_t length, std::shared_ptr<api::MemoryQuota> quota) noexcept
    : charged_(std::move(quota)),
      top_(page_below(here())),
      length_(page_below(length - std::min(length, here() - top_))) {
  count_to(kFirstDepth);
}

StackMeter::~StackMeter() {
  if (counted_ > kFirstDepth || is_exceeded()) release_beyond(kFirstDepth);
}

// The canaries are in no frame, so AddressSanitizer would report reading them.
[[gnu::no_sanitize_address]] bool StackMeter::is_exceeded() const noexcept {
  if (counted_ >= length_) return false;
  const std::uintptr_t* const canaries = words_at(top_ - counted_);
  // Every call of a binding runs this loop, and unrolling it saves half of its instructions.
#pragma GCC unroll 128
  for (std::size_t i = 0; i < kCanaryCount; ++i) {
    if (canaries[i * kCanarySpacing] != kCanary) return true;
  }
  return here() < top_ - counted_ + kMargin;
}

void StackMeter::grow() {
  std::size_t depth = 2 * counted_;
  while (depth < length_ && here() < top_ - depth + 2 * kMargin) depth *= 2;
  if (!charged_.has_room(std::min(depth, length_) - counted_)) {
    throw script::Error("out of memory: there is no room for calls this deep");
  }
  release_beyond(depth);
  count_to(depth);
}

[[gnu::no_sanitize_address]] void StackMeter::count_to(std::size_t depth) noexcept {
  depth = std::min(depth, length_);
  charged_.grow(depth - std::exchange(counted_, depth));
  if (counted_ == length_) return;
  std::uintptr_t* const canaries = words_at(top_ - counted_);
  for (std::size_t i = 0; i < kCanaryCount; ++i) canaries[i * kCanarySpacing] = kCanary;
}

void StackMeter::release_beyond(std::size_t depth) const noexcept {
  if (depth < length_) madvise(words_at(top_ - length_), length_ - depth, MADV_DONTNEED);
}

}  // namespace sinew::js
