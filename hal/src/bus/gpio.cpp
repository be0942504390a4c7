// This uses the kernel's GPIO character device directly: its v2 interface, or v1 before Linux 5.10.
// libgpiod is no option, because its versions 1 and 2 share no API, distributions have one or the
// other, and 2 needs Linux 5.10.
#include <fcntl.h>
#include <linux/gpio.h>
#include <sinew/errno.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <sinew/coro/features.hpp>
#include <sinew/hal/bus/gpio.hpp>

namespace sinew::hal {
namespace {

constexpr std::string_view kConsumer = "sinew";

/// How a line is to be set up, independent of the version of the kernel's interface.
struct LineRequest {
  unsigned line;
  bool output;
  bool level;
  bool edges;
  GpioOptions options;
};

/// Returns the line's descriptor, or -1 with errno set.
int request_v2(const DeviceFile& chip, const LineRequest& wanted) {
  if (!coro::feature_enabled("gpio-v2")) {
    errno = EINVAL;
    return -1;
  }
  constexpr std::array<std::uint64_t, 4> kPulls{0, GPIO_V2_LINE_FLAG_BIAS_DISABLED,
                                                GPIO_V2_LINE_FLAG_BIAS_PULL_UP,
                                                GPIO_V2_LINE_FLAG_BIAS_PULL_DOWN};
  gpio_v2_line_request request{};
  request.offsets[0] = wanted.line;
  request.num_lines = 1;
  std::ranges::copy(kConsumer, request.consumer);
  gpio_v2_line_config& config = request.config;
  config.flags = kPulls.at(static_cast<std::size_t>(wanted.options.pull));
  config.flags |= wanted.output ? GPIO_V2_LINE_FLAG_OUTPUT : GPIO_V2_LINE_FLAG_INPUT;
  if (wanted.options.active_low) config.flags |= GPIO_V2_LINE_FLAG_ACTIVE_LOW;
  if (wanted.edges) config.flags |= GPIO_V2_LINE_FLAG_EDGE_RISING | GPIO_V2_LINE_FLAG_EDGE_FALLING;
  if (wanted.output || wanted.options.debounce.count() > 0) {
    gpio_v2_line_config_attribute& extra = config.attrs[config.num_attrs++];
    extra.mask = 1;
    if (wanted.output) {
      extra.attr.id = GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES;
      extra.attr.values = wanted.level ? 1 : 0;
    } else {
      extra.attr.id = GPIO_V2_LINE_ATTR_ID_DEBOUNCE;
      extra.attr.debounce_period_us = static_cast<std::uint32_t>(
          std::min<std::int64_t>(wanted.options.debounce.count(), UINT32_MAX));
    }
  }
  return ioctl(chip.get(), GPIO_V2_GET_LINE_IOCTL, &request) < 0 ? -1 : request.fd;
}

int request_v1(const DeviceFile& chip, const LineRequest& wanted) {
  constexpr std::array<std::uint32_t, 4> kPulls{0, GPIOHANDLE_REQUEST_BIAS_DISABLE,
                                                GPIOHANDLE_REQUEST_BIAS_PULL_UP,
                                                GPIOHANDLE_REQUEST_BIAS_PULL_DOWN};
  std::uint32_t flags = kPulls.at(static_cast<std::size_t>(wanted.options.pull));
  flags |= wanted.output ? GPIOHANDLE_REQUEST_OUTPUT : GPIOHANDLE_REQUEST_INPUT;
  if (wanted.options.active_low) flags |= GPIOHANDLE_REQUEST_ACTIVE_LOW;
  if (wanted.edges) {
    gpioevent_request request{};
    request.lineoffset = wanted.line;
    request.handleflags = flags;
    request.eventflags = GPIOEVENT_REQUEST_BOTH_EDGES;
    std::ranges::copy(kConsumer, request.consumer_label);
    return ioctl(chip.get(), GPIO_GET_LINEEVENT_IOCTL, &request) < 0 ? -1 : request.fd;
  }
  gpiohandle_request request{};
  request.lineoffsets[0] = wanted.line;
  request.lines = 1;
  request.flags = flags;
  request.default_values[0] = wanted.level ? 1 : 0;
  std::ranges::copy(kConsumer, request.consumer_label);
  return ioctl(chip.get(), GPIO_GET_LINEHANDLE_IOCTL, &request) < 0 ? -1 : request.fd;
}

DeviceFile duplicate(const DeviceFile& file) {
  const int copy = fcntl(file.get(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) file.fail("cannot watch it", errno);
  return {copy, file.path()};
}

template <class Event>
Event event_in(std::span<const std::uint8_t> bytes) {
  Event event;
  std::memcpy(&event, bytes.data(), sizeof event);
  return event;
}

}  // namespace

GpioChip::GpioChip(std::string path) : file_(std::move(path), O_RDWR) {}

GpioLine::GpioLine(GpioChip& chip, unsigned line, Role role, const GpioOptions& options)
    : worker_(chip.worker_),
      file_(worker_.call([&] { return request(chip.file_, line, role, options); })) {}

DeviceFile GpioLine::request(const DeviceFile& chip, unsigned line, Role role,
                             const GpioOptions& options) {
  const LineRequest wanted{.line = line,
                           .output = role == Role::low_output || role == Role::high_output,
                           .level = role == Role::high_output,
                           .edges = role == Role::edges,
                           .options = options};
  const std::string name = "line " + std::to_string(line);
  int descriptor = request_v2(chip, wanted);
  // A kernel without v2 refuses its ioctl with one of these errors.
  if (descriptor < 0 && (errno == EINVAL || errno == ENOTTY) && options.debounce.count() <= 0) {
    uses_v1_ = true;
    descriptor = request_v1(chip, wanted);
  }
  if (const int error = errno; descriptor < 0)
    chip.fail("cannot have " + name + " as asked", error);
  return {descriptor, chip.path() + ": " + name};
}

BusCall<bool> GpioLine::sampling() {
  return worker_.calling([this] {
    if (uses_v1_) {
      gpiohandle_data data{};
      file_.control(GPIOHANDLE_GET_LINE_VALUES_IOCTL, &data, "cannot read it");
      return data.values[0] != 0;
    }
    gpio_v2_line_values values{.bits = 0, .mask = 1};
    file_.control(GPIO_V2_LINE_GET_VALUES_IOCTL, &values, "cannot read it");
    return values.bits != 0;
  });
}

BusCall<void> GpioOutput::setting(bool level) {
  return worker_.calling([this, level] {
    if (uses_v1_) {
      gpiohandle_data data{};
      data.values[0] = level ? 1 : 0;
      file_.control(GPIOHANDLE_SET_LINE_VALUES_IOCTL, &data, "cannot set it");
    } else {
      gpio_v2_line_values values{.bits = level ? 1U : 0U, .mask = 1};
      file_.control(GPIO_V2_LINE_SET_VALUES_IOCTL, &values, "cannot set it");
    }
  });
}

GpioEdges::GpioEdges(GpioChip& chip, unsigned line, const GpioOptions& options)
    : GpioLine(chip, line, Role::edges, options), RecordSource(duplicate(file_)) {}

std::optional<GpioEdge> GpioEdges::take() {
  const std::span bytes =
      take_bytes(uses_v1_ ? sizeof(gpioevent_data) : sizeof(gpio_v2_line_event));
  if (bytes.empty()) return std::nullopt;
  if (uses_v1_) {
    const auto event = event_in<gpioevent_data>(bytes);
    return GpioEdge{event.id == GPIOEVENT_EVENT_RISING_EDGE, Duration(event.timestamp)};
  }
  const auto event = event_in<gpio_v2_line_event>(bytes);
  return GpioEdge{event.id == GPIO_V2_LINE_EVENT_RISING_EDGE, Duration(event.timestamp_ns)};
}

}  // namespace sinew::hal
