// Converters and motion sensors, through the kernel's Industrial I/O.
#pragma once

#include <sinew/hal/bus/record_source.hpp>
#include <sinew/hal/bus/worker.hpp>
#include <span>
#include <vector>

namespace sinew::hal {

/// How one channel lies in a record.
struct IioFormat {
  bool big_endian = false;
  bool is_signed = true;
  unsigned bits = 64;
  unsigned bytes = 8;
  unsigned shift = 0;

  /// Reads a type such as "be:s14/16>>2". Nothing for any other text.
  [[nodiscard]] static std::optional<IioFormat> parse(std::string_view type);
  /// `field` has `bytes` bytes.
  [[nodiscard]] std::int64_t decode(std::span<const std::uint8_t> field) const noexcept;
};

struct IioChannel {
  /// As in the attributes, without "in_": "accel_x", "voltage0" or "timestamp".
  std::string name;
  IioFormat format;
};

/// A device's attributes. Any task or thread may use it. Failures throw std::system_error.
class IioDevice {
 public:
  /// Such as /sys/bus/iio/devices/iio:device0.
  explicit IioDevice(std::string folder) : folder_(std::move(folder)) {}

  /// One measurement, with the channel's offset and scale applied.
  double read(std::string channel) { return wait(reading(std::move(channel))); }
  BusCall<double> reading(std::string channel);

  /// Has the device stream these channels and no others. Gives them in the order of a record. A
  /// device that needs a trigger must have one.
  std::vector<IioChannel> start_buffer(const std::vector<std::string>& channels);
  void stop_buffer();

 private:
  std::string folder_;
  BusWorker worker_;
};

/// The stream of /dev/iio:deviceN, which admits one opener. Each record has a raw value for each
/// channel.
class IioBuffer final : public RecordSource<std::vector<std::int64_t>> {
 public:
  /// Throws UsageError if there are no channels, or a format makes no sense.
  IioBuffer(std::string path, std::vector<IioChannel> channels);

 private:
  std::optional<std::vector<std::int64_t>> take() override;

  std::vector<IioChannel> channels_;
  std::vector<std::size_t> offsets_;
  std::size_t record_size_ = 0;
};

}  // namespace sinew::hal
