// Reads input devices through libevdev, which also resynchronises after the kernel drops events.
#include <fcntl.h>
#include <libevdev/libevdev.h>

#include <ctime>
#include <sinew/hal/bus/evdev.hpp>

namespace sinew::hal {

void InputDevice::Free::operator()(libevdev* device) const noexcept { libevdev_free(device); }

InputDevice::InputDevice(std::string path)
    : RecordSource(DeviceFile(std::move(path), O_RDONLY | O_NONBLOCK)) {
  libevdev* opened = nullptr;
  const int status = libevdev_new_from_fd(descriptor().number(), &opened);
  if (status < 0) fail("cannot use it as an input device", -status);
  device_.reset(opened);
  const int clock_status = libevdev_set_clock_id(opened, CLOCK_MONOTONIC);
  if (clock_status < 0) fail("cannot choose its clock", -clock_status);
}

std::string InputDevice::name() const { return libevdev_get_name(device_.get()); }

int InputDevice::value(int type, int code) const {
  return libevdev_get_event_value(device_.get(), static_cast<unsigned>(type),
                                  static_cast<unsigned>(code));
}

std::optional<InputEvent> InputDevice::take() {
  for (;;) {
    input_event event{};
    const int status = libevdev_next_event(
        device_.get(), catching_up_ ? LIBEVDEV_READ_FLAG_SYNC : LIBEVDEV_READ_FLAG_NORMAL, &event);
    if (status == -EAGAIN) {
      if (!std::exchange(catching_up_, false)) return std::nullopt;
    } else if (status < 0) {
      fail("cannot read it", -status);
    } else if (status == LIBEVDEV_READ_STATUS_SYNC && !catching_up_) {
      catching_up_ = true;
    } else {
      const TimePoint time(std::chrono::seconds(event.input_event_sec) +
                           std::chrono::microseconds(event.input_event_usec));
      return InputEvent{event.type, event.code, event.value, time};
    }
  }
}

}  // namespace sinew::hal
