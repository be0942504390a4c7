// The LED, the speaker and the marker.
#pragma once

#include <mutex>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/hal/image.hpp>
#include <sinew/wait_group.hpp>

namespace sinew::hal {

class Led : public Device {
 public:
  static constexpr std::string_view kKind = "LED";

  enum class Light : std::uint8_t { off, red, green, orange };

  /// Never waits. Throws DeviceError.
  void set(Light light);
  [[nodiscard]] Light light() const;

  /// Green, as TRIK shows between programs.
  void restore() noexcept override;

 protected:
  explicit Led(std::string port = "led") noexcept : Device(std::move(port)) {}

  /// Must not wait. Calls never overlap.
  virtual void write(Light light) = 0;

 private:
  mutable std::mutex mutex_;
  Light light_ = Light::green;
};

/// Each sound plays in the background, until it is over or stop() is called. Starting one throws
/// DeviceError if it cannot be played.
class Speaker : public Device {
 public:
  static constexpr std::string_view kKind = "speaker";

  virtual void play_tone(int hertz, AnyDuration length) = 0;
  /// A WAV or MP3 file.
  virtual void play_file(const std::string& path) = 0;
  virtual void say(const std::string& text) = 0;

  /// Waits until nothing is playing.
  void finish() { wait(finishing()); }
  WaitGroup::Waiting finishing() noexcept { return playing_.waiting(); }

  void halt() noexcept override { stop(); }

 protected:
  explicit Speaker(std::string port = "speaker") noexcept : Device(std::move(port)) {}

  /// A derived class counts each sound in here while it plays.
  WaitGroup playing_;
};

/// A pen under the middle of a simulated robot.
class Marker : public Device {
 public:
  static constexpr std::string_view kKind = "marker";

  virtual void down(Color color) = 0;
  virtual void up() noexcept = 0;
  /// Nothing while it is up.
  [[nodiscard]] virtual std::optional<Color> color() const = 0;

  void restore() noexcept override { up(); }

 protected:
  explicit Marker(std::string port = "marker") noexcept : Device(std::move(port)) {}
};

}  // namespace sinew::hal
