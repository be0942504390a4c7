// TRIK's gamepad: a phone or a PC that sends lines of text.
#pragma once

#include <array>
#include <mutex>
#include <sinew/hal/device.hpp>
#include <sinew/hal/feed.hpp>
#include <sinew/timer.hpp>

namespace sinew::hal {

struct GamepadEvent {
  enum class Kind : std::uint8_t {
    pad,           // id, x, y
    pad_up,        // id
    button,        // id; x is 1 for a press and 0 for a release
    wheel,         // x
    custom,        // text
    keepalive,     // x is the milliseconds within which another will come, or 0
    connected,     // before the first of the others
    disconnected,  // a keepalive has not come
  };

  Kind kind{};
  int id = 0;
  int x = 0;
  int y = 0;
  std::string text{};
};

/// Reads "pad ID X Y", "pad ID up", "btn ID [down|up]", "wheel PERCENT", "keepalive MS" or
/// "custom TEXT". Gives nothing for any other line, or a number out of range.
[[nodiscard]] std::optional<GamepadEvent> parse_gamepad_line(std::string_view line);

/// No function here waits.
class Gamepad : public Device {
 public:
  static constexpr std::string_view kKind = "gamepad";
  /// Pads and buttons are numbered below this. TRIK's own gamepad has pads 1, 2 and buttons 1 to 5.
  static constexpr int kIds = 32;
  /// TRIK's gamepad sends no release, so a press counts as held for this long.
  static constexpr Duration kHold = std::chrono::milliseconds(500);

  /// Each from -100 to 100.
  struct Touch {
    int x = 0;
    int y = 0;
  };

  explicit Gamepad(std::string port = "gamepad") noexcept : Device(std::move(port)) {}

  /// Every event but keepalives.
  [[nodiscard]] Feed<GamepadEvent>& events() noexcept { return events_; }

  /// Nothing while the pad is not touched.
  [[nodiscard]] std::optional<Touch> pad(int id);
  [[nodiscard]] bool is_pressed(int button);
  /// Whether it has been pressed since anyone last asked this.
  bool was_pressed(int button);
  /// The tilt, from -100 to 100. Nothing before the first report.
  [[nodiscard]] std::optional<int> wheel();
  [[nodiscard]] bool connected();

  /// Called by the source of the events: a network port, a FIFO or the simulator. A disconnection
  /// releases every pad and button.
  void report(GamepadEvent event);

  void restore() noexcept override;

 private:
  /// The state of the pad and of the button that share one id. `latched` is for was_pressed().
  struct Control {
    std::optional<Touch> touch;
    TimePoint held_until = TimePoint::min();
    bool latched = false;
  };

  // These need `mutex_`.
  Control* find(int id) noexcept;
  void accept(GamepadEvent event);
  /// Updates the state. Returns whether the event should be published.
  bool apply(const GamepadEvent& event);
  void expect_keepalive(Duration within);
  void release_controls();

  Feed<GamepadEvent> events_;
  std::mutex mutex_;
  std::array<Control, kIds> controls_{};
  std::optional<int> wheel_;
  bool connected_ = false;
  TimePoint alive_until_;
  std::optional<Timer> keepalive_timer_;
};

}  // namespace sinew::hal
