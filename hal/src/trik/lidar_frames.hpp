// Parses the byte stream of a Delta-2A lidar. Each frame has the distances of one sector, a
// sixteenth of a turn. A slot is a hundredth of a degree.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace sinew::hal::trik {

/// Keeps the latest distance in each direction, in millimetres; 0 stands for no return.
class LidarFrames {
 public:
  static constexpr std::size_t kDegrees = 360;
  static constexpr std::size_t kSlotsPerDegree = 100;
  static constexpr std::size_t kSlots = kDegrees * kSlotsPerDegree;
  static constexpr std::size_t kSectors = 16;

  /// Takes any piece of the stream, and skips whatever is not a valid frame. Returns how many
  /// frames it used.
  std::size_t feed(std::span<const std::uint8_t> bytes);

  /// One for each hundredth of a degree.
  [[nodiscard]] std::span<const std::uint16_t> slots() const noexcept { return slots_; }
  /// Value k is the mean of the returns from k + 0.5 to k + 1.5 degrees, without the nearest and
  /// the farthest if there are more than two.
  [[nodiscard]] const std::array<int, kDegrees>& degrees() const noexcept { return degrees_; }
  /// Whether the last three turns' worth of frames have covered every direction.
  [[nodiscard]] bool has_full_turn() const noexcept;

 private:
  bool use(std::span<const std::uint8_t> frame);
  void summarise(std::size_t degree);

  std::vector<std::uint8_t> pending_;
  std::vector<std::uint16_t> slots_ = std::vector<std::uint16_t>(kSlots);
  std::array<int, kDegrees> degrees_{};
  /// For each sector, how many more frames may pass before its data is out of date.
  std::array<int, kSectors> frames_left_{};
};

}  // namespace sinew::hal::trik
