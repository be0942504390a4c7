// Finds the lidar's frames by their headers and checksums, and averages their samples by degree.
#include "trik/lidar_frames.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace sinew::hal::trik {
namespace {

constexpr std::uint8_t kStart = 0xAA;
constexpr std::array<std::uint8_t, 3> kMeasurement{0x01, 0x61, 0xAD};  // version, type, command
constexpr std::size_t kLengthAt = 1;
constexpr std::size_t kKindAt = 3;
constexpr std::size_t kDataLengthAt = 6;
constexpr std::size_t kHeaderSize = 8;
constexpr std::size_t kAngleAt = 11;
constexpr std::size_t kSamplesAt = 13;
constexpr std::size_t kSampleSize = 3;
constexpr std::size_t kChecksumSize = 2;
constexpr std::size_t kSlotsPerSector = LidarFrames::kSlots / LidarFrames::kSectors;
/// How long a sector's data stays current: three turns, so that a noisy line may lose its frame
/// twice running.
constexpr int kSectorLifeInFrames = 3 * LidarFrames::kSectors;
/// A sector has some 20 to 80 samples. The limit bounds how long a false header can hold up the
/// frames behind it, and the work that a stream of false headers can cause.
constexpr std::size_t kMostSamples = 256;
constexpr int kUnitsPerMillimetre = 4;

std::size_t word_at(std::span<const std::uint8_t> bytes, std::size_t at) {
  return std::size_t{bytes[at]} << 8 | bytes[at + 1];
}

/// The size of the frame that this header begins, if it is one.
std::optional<std::size_t> frame_size(std::span<const std::uint8_t> header) {
  const std::size_t length = word_at(header, kLengthAt);
  const bool sound = header[0] == kStart &&
                     std::ranges::equal(header.subspan(kKindAt, 3), kMeasurement) &&
                     length == word_at(header, kDataLengthAt) + kHeaderSize &&
                     length >= kSamplesAt && length <= kSamplesAt + kMostSamples * kSampleSize;
  return sound ? std::optional(length + kChecksumSize) : std::nullopt;
}

}  // namespace

std::size_t LidarFrames::feed(std::span<const std::uint8_t> bytes) {
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  std::span<const std::uint8_t> rest = pending_;
  std::size_t used = 0;
  while (rest.size() >= kHeaderSize) {
    const std::optional<std::size_t> size = frame_size(rest);
    if (size && *size > rest.size()) break;
    const bool good = size && use(rest.first(*size));
    rest = rest.subspan(good ? *size : 1);
    used += good ? 1 : 0;
  }
  pending_.erase(pending_.begin(), pending_.end() - std::ssize(rest));
  return used;
}

bool LidarFrames::has_full_turn() const noexcept { return std::ranges::min(frames_left_) > 0; }

bool LidarFrames::use(std::span<const std::uint8_t> frame) {
  const std::span body = frame.first(frame.size() - kChecksumSize);
  const auto sum = static_cast<std::uint16_t>(std::accumulate(body.begin(), body.end(), 0U));
  const std::size_t start = word_at(frame, kAngleAt);
  if (sum != word_at(frame, body.size()) || start >= kSlots) return false;

  for (std::size_t i = 0; i < kSlotsPerSector; ++i) slots_[(start + i) % kSlots] = 0;
  const std::size_t count = (body.size() - kSamplesAt) / kSampleSize;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t distance = word_at(frame, kSamplesAt + i * kSampleSize + 1);
    slots_[(start + kSlotsPerSector * i / count) % kSlots] =
        static_cast<std::uint16_t>(distance / kUnitsPerMillimetre);
  }
  // A degree's window begins half a degree late, so the one before the sector reaches into it.
  const std::size_t last = (start + kSlotsPerSector) / kSlotsPerDegree + kDegrees;
  for (std::size_t degree = start / kSlotsPerDegree + kDegrees - 1; degree <= last; ++degree) {
    summarise(degree % kDegrees);
  }
  for (int& left : frames_left_) left = std::max(left - 1, 0);
  frames_left_[(start + kSlotsPerSector / 2) % kSlots / kSlotsPerSector] = kSectorLifeInFrames;
  return true;
}

void LidarFrames::summarise(std::size_t degree) {
  int count = 0;
  int sum = 0;
  int nearest = UINT16_MAX;
  int farthest = 0;
  std::size_t slot = degree * kSlotsPerDegree + kSlotsPerDegree / 2;
  for (std::size_t i = 0; i < kSlotsPerDegree; ++i, ++slot) {
    const int distance = slots_[slot < kSlots ? slot : slot - kSlots];
    if (distance == 0) continue;
    ++count;
    sum += distance;
    nearest = std::min(nearest, distance);
    farthest = std::max(farthest, distance);
  }
  degrees_[degree] =
      count > 2 ? (sum - nearest - farthest) / (count - 2) : sum / std::max(count, 1);
}

}  // namespace sinew::hal::trik
