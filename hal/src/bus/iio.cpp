// Reads Industrial I/O devices: single values from sysfs, and streams of packed records from /dev.
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <memory>
#include <sinew/errors.hpp>
#include <sinew/hal/bus/iio.hpp>
#include <sinew/hal/text.hpp>
#include <system_error>

namespace sinew::hal {
namespace {

constexpr unsigned kWidest = 64;

bool is_valid(const IioFormat& format) noexcept {
  return std::has_single_bit(format.bytes) && format.bytes <= kWidest / 8 && format.bits >= 1 &&
         format.bits <= kWidest && format.shift <= kWidest &&
         format.bits + format.shift <= format.bytes * 8;
}

[[noreturn]] void refuse(const std::string& path, const std::string& text) {
  throw std::system_error(std::make_error_code(std::errc::bad_message),
                          path + ": cannot make sense of " + in_quotes(text));
}

/// A channel's own attribute, or the one that it shares with all of its type.
double read_property(const std::string& folder, const std::string& channel, const char* property,
                     double fallback) {
  const std::string type = channel.substr(0, channel.find_first_of("_0123456789"));
  for (const std::string& owner : {channel, type}) {
    const std::string path = std::string(folder).append("/in_").append(owner).append(property);
    if (access(path.c_str(), F_OK) != 0) continue;
    const std::string text = read_attribute(path);
    constexpr double kLargest = std::numeric_limits<double>::max();
    if (const auto value = parse_in_range(text, -kLargest, kLargest)) return *value;
    refuse(path, text);
  }
  return fallback;
}

void disable_all_channels(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this call's own
  while (const dirent* const entry = entries ? readdir(entries.get()) : nullptr) {
    const std::string name = entry->d_name;
    if (name.starts_with("in_") && name.ends_with("_en")) write_attribute(folder + name, 0);
  }
}

std::size_t round_up(std::size_t size, std::size_t unit) noexcept {
  return (size + unit - 1) / unit * unit;
}

}  // namespace

std::optional<IioFormat> IioFormat::parse(std::string_view type) {
  IioFormat format;
  format.big_endian = take_prefix(type, "be:");
  if (!format.big_endian && !take_prefix(type, "le:")) return {};
  format.is_signed = take_prefix(type, "s");
  if (!format.is_signed && !take_prefix(type, "u")) return {};
  const auto bits = parse_in_range(take_until(type, '/'), 1U, kWidest);
  const auto storage = parse_in_range(take_until(type, '>'), 8U, kWidest);
  const auto shift = take_prefix(type, ">") ? parse_in_range(type, 0U, kWidest) : std::nullopt;
  if (!bits || !storage || !shift || *storage % 8 != 0) return {};
  format.bits = *bits;
  format.bytes = *storage / 8;
  format.shift = *shift;
  return is_valid(format) ? std::optional(format) : std::nullopt;
}

std::int64_t IioFormat::decode(std::span<const std::uint8_t> field) const noexcept {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < bytes; ++i) word = word << 8 | field[big_endian ? i : bytes - 1 - i];
  word <<= kWidest - bits - shift;
  return is_signed ? static_cast<std::int64_t>(word) >> (kWidest - bits)
                   : static_cast<std::int64_t>(word >> (kWidest - bits));
}

BusCall<double> IioDevice::reading(std::string channel) {
  return worker_.calling([this, channel = std::move(channel)] {
    const auto raw =
        static_cast<double>(read_number_attribute(folder_ + "/in_" + channel + "_raw"));
    return (raw + read_property(folder_, channel, "_offset", 0)) *
           read_property(folder_, channel, "_scale", 1);
  });
}

std::vector<IioChannel> IioDevice::start_buffer(const std::vector<std::string>& channels) {
  stop_buffer();  // channels cannot be changed while it runs
  return worker_.call([&] {
    const std::string elements = folder_ + "/scan_elements/";
    disable_all_channels(elements);
    std::map<std::int64_t, IioChannel> by_index;
    for (const std::string& name : channels) {
      const std::string stem = std::string(elements).append("in_").append(name);
      const std::string type = read_attribute(stem + "_type");
      const std::optional<IioFormat> format = IioFormat::parse(type);
      if (!format) refuse(stem + "_type", type);
      by_index[read_number_attribute(stem + "_index")] = {name, *format};
      write_attribute(stem + "_en", 1);
    }
    write_attribute(folder_ + "/buffer/enable", 1);
    std::vector<IioChannel> layout;
    layout.reserve(by_index.size());
    for (auto& [index, channel] : by_index) layout.push_back(std::move(channel));
    return layout;
  });
}

void IioDevice::stop_buffer() {
  worker_.call([this] { write_attribute(folder_ + "/buffer/enable", 0); });
}

IioBuffer::IioBuffer(std::string path, std::vector<IioChannel> channels)
    : RecordSource(DeviceFile(std::move(path), O_RDONLY | O_NONBLOCK)),
      channels_(std::move(channels)) {
  if (channels_.empty()) throw UsageError("an IIO buffer needs a channel");
  // Each field is aligned to its own size, and the record to that of its largest.
  std::size_t largest = 1;
  for (const auto& [name, format] : channels_) {
    if (!is_valid(format)) throw UsageError("the format of " + name + " makes no sense");
    offsets_.push_back(round_up(record_size_, format.bytes));
    record_size_ = offsets_.back() + format.bytes;
    largest = std::max<std::size_t>(largest, format.bytes);
  }
  record_size_ = round_up(record_size_, largest);
}

std::optional<std::vector<std::int64_t>> IioBuffer::take() {
  const std::span record = take_bytes(record_size_);
  if (record.empty()) return std::nullopt;
  std::vector<std::int64_t> values(channels_.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = channels_[i].format.decode(record.subspan(offsets_[i]));
  }
  return values;
}

}  // namespace sinew::hal
