// Random choices that a seed fixes, the same with every compiler and standard library.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinew::stress {

/// SplitMix64, whose streams are unrelated even for consecutive seeds.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) noexcept : state_(seed) {}

  std::uint64_t next() noexcept {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::size_t below(std::size_t limit) noexcept {
    return static_cast<std::uint32_t>(next()) % limit;
  }
  std::size_t between(std::size_t least, std::size_t most) noexcept {
    return least + below(most - least + 1);
  }
  bool one_in(std::size_t odds) noexcept { return below(odds) == 0; }

  /// From 1 to 2^bits, with each order of magnitude about as likely as another.
  std::size_t magnitude(std::size_t bits) noexcept {
    return 1 + below(std::size_t{1} << between(1, bits));
  }

  template <class Items>
  auto& pick(Items& items) noexcept {
    return items[below(items.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace sinew::stress
