// Devices whose reading is one whole number: sensors, encoders and the battery.
#pragma once

#include <atomic>
#include <sinew/hal/meter.hpp>

namespace sinew::hal {

/// A Meter whose reading is one integer, converted from a raw value in the hardware's own unit.
class ScalarMeter : public Meter<int> {
 public:
  /// Takes a reading as read() does, and gives it unconverted.
  virtual int read_raw() {
    read();
    return latest_raw();
  }
  /// The raw value of the latest reading that was published.
  [[nodiscard]] int latest_raw() const noexcept { return raw_.load(std::memory_order_relaxed); }

 protected:
  using Meter::Meter;

  void publish(int value) noexcept { publish(value, value); }
  void publish(int value, int raw) noexcept {
    raw_.store(raw, std::memory_order_relaxed);  // the Meter's lock orders it before the reading
    Meter::publish(value);
  }

 private:
  std::atomic<int> raw_{0};
};

/// Distances are in centimetres, light is from 0 (white) to 100 (black), and touch is 0 or 1.
class Sensor : public ScalarMeter {
 public:
  static constexpr std::string_view kKind = "sensor";

  /// How it is wired. TRIK counts sonars as digital.
  enum class Wiring : std::uint8_t { analog, digital };
  [[nodiscard]] virtual Wiring wiring() const noexcept { return Wiring::analog; }

 protected:
  using ScalarMeter::ScalarMeter;
};

/// Counts the degrees that a motor has turned. Positive power counts up.
class Encoder : public ScalarMeter {
 public:
  static constexpr std::string_view kKind = "encoder";

  /// Sets the count to zero. Waits for one bus call.
  virtual void reset() = 0;

  auto reaching(int degrees) {
    return watching(
        [degrees](int count) { return degrees < 0 ? count <= degrees : count >= degrees; });
  }
  /// Waits until the count is `degrees`, or further from zero on that side, and returns it.
  int reaches(int degrees) {
    const Activity activity("reaches", port());
    return wait(reaching(degrees));
  }

 protected:
  using ScalarMeter::ScalarMeter;
};

/// Reads millivolts.
class Battery : public ScalarMeter {
 public:
  static constexpr std::string_view kKind = "battery";

  double volts() { return read() / 1000.0; }

 protected:
  using ScalarMeter::ScalarMeter;
};

}  // namespace sinew::hal
