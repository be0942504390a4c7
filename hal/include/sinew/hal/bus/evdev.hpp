// Keyboards, joysticks and other input devices, through /dev/input/eventN.
#pragma once

#include <memory>
#include <sinew/hal/bus/record_source.hpp>

struct libevdev;  // NOLINT(readability-identifier-naming)

namespace sinew::hal {

struct InputEvent {
  /// The numbers of <linux/input.h>, such as EV_KEY and KEY_ENTER.
  int type = 0;
  int code = 0;
  int value = 0;
  /// By the monotonic clock.
  TimePoint time{};
};

/// A packet of events ends with one of type EV_SYN. If the kernel drops events because the reader
/// is slow, the events that lead to the present state take their place.
class InputDevice final : public RecordSource<InputEvent> {
 public:
  /// Throws std::system_error if it cannot be opened, or is no input device.
  explicit InputDevice(std::string path);

  [[nodiscard]] std::string name() const;
  /// The state of a key or axis: as it was at the opening, and then as of the events read.
  [[nodiscard]] int value(int type, int code) const;

 private:
  struct Free {
    void operator()(libevdev* device) const noexcept;
  };

  std::optional<InputEvent> take() override;

  std::unique_ptr<libevdev, Free> device_;
  /// The kernel has dropped events, and libevdev is replaying the changes of state.
  bool catching_up_ = false;
};

}  // namespace sinew::hal
