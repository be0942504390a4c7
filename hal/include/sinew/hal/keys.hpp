// The buttons on the controller.
#pragma once

#include <bitset>
#include <mutex>
#include <sinew/hal/device.hpp>
#include <sinew/hal/feed.hpp>
#include <sinew/task_listener.hpp>

namespace sinew::hal {

/// The values are Linux's key codes, which scripts also use.
enum class Key : std::uint8_t {
  escape = 1,
  enter = 28,
  up = 103,
  left = 105,
  right = 106,
  down = 108,
  power = 116,
};

/// Reads "Esc", "Enter", "Up", "Left", "Right", "Down" or "Power", in any case.
[[nodiscard]] std::optional<Key> parse_key(std::string_view name);

struct KeyEvent {
  Key key = Key::escape;
  bool pressed = false;
};

/// Everything but report() and fail() throws DeviceError while the device has failed.
class Keys : public Device {
 public:
  static constexpr std::string_view kKind = "keypad";

  explicit Keys(std::string port = "keys") noexcept : Device(std::move(port)) {}

  /// The first press of `key` from this call on.
  auto pressing(Key key) {
    return events_.matching([key](KeyEvent event) { return event.pressed && event.key == key; },
                            key == Key::power ? Interest::passive : Interest::active);
  }
  void pressed(Key key) {
    const Activity activity("pressed", port());
    wait(pressing(key));
  }
  /// Every press and release. Subscribe to it, to miss none between waits.
  [[nodiscard]] Feed<KeyEvent>& events() noexcept { return events_; }

  // These three never wait, so a loop around them needs a sleep.

  [[nodiscard]] bool is_pressed(Key key);
  /// Whether it has been pressed since anyone last asked this.
  bool was_pressed(Key key);
  /// Of the keys that are down, the one with the lowest code.
  [[nodiscard]] std::optional<Key> held();

  /// Called by the driver, or the simulator, when a key changes. A repeated press counts only for
  /// was_pressed().
  void report(Key key, bool pressed);
  /// Marks the device as failed, until the next report().
  void fail(std::string_view cause);

  void restore() noexcept override;

 private:
  using KeySet = std::bitset<256>;

  Feed<KeyEvent> events_;
  std::mutex mutex_;
  KeySet down_;
  /// The keys that have been pressed since was_pressed() last asked about them.
  KeySet latched_;
};

}  // namespace sinew::hal
