// *Blocks* are the pieces of memory that hold task records and coroutine frames. They are recycled
// by *size class*: see src/runtime/task/blocks.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinew::detail {

/// The first classes double in size from the smallest, which fits a task with a few captures. Their
/// blocks start on cache lines.
inline constexpr std::size_t kBlockAlignment = 64;
inline constexpr std::size_t kSmallestBlock = 320;
inline constexpr std::uint8_t kDoublingClasses = 9;

/// The *tight* classes that follow are for stackless tasks, whose point is to be small. There is
/// one for every multiple of the step, and a block is aligned as any object of its size needs.
inline constexpr std::size_t kTightStep = 8;
inline constexpr std::size_t kSmallestTightBlock = 64;
inline constexpr std::size_t kLargestTightBlock = 512;

/// As a size class, this means too large to recycle.
inline constexpr std::uint8_t kSizeClasses =
    kDoublingClasses + (kLargestTightBlock - kSmallestTightBlock) / kTightStep + 1;

constexpr std::size_t block_size(std::uint8_t size_class) noexcept {
  return size_class < kDoublingClasses
             ? kSmallestBlock << size_class
             : kSmallestTightBlock + std::size_t{kTightStep} * (size_class - kDoublingClasses);
}

constexpr std::uint8_t size_class_for(std::size_t bytes) noexcept {
  std::uint8_t size_class = 0;
  while (size_class < kDoublingClasses && block_size(size_class) < bytes) ++size_class;
  return size_class < kDoublingClasses ? size_class : kSizeClasses;
}

constexpr std::uint8_t tight_size_class_for(std::size_t bytes) noexcept {
  if (bytes > kLargestTightBlock) return size_class_for(bytes);
  const std::size_t above = bytes > kSmallestTightBlock ? bytes - kSmallestTightBlock : 0;
  return static_cast<std::uint8_t>(kDoublingClasses + (above + kTightStep - 1) / kTightStep);
}

void* allocate_block(std::uint8_t size_class, std::size_t bytes);
void free_block(void* block, std::uint8_t size_class) noexcept;

}  // namespace sinew::detail
