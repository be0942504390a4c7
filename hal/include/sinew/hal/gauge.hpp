// Devices that are read: sensors and encoders.
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/wait_queue.hpp>
#include <string_view>

namespace sinew::hal {

/// Gives whole-number readings, each taken after its wait began. A wait throws DeviceError if the
/// device has failed.
class Gauge : public Device {
 public:
  /// The pause between readings while a condition is awaited. A wheel at full power turns about a
  /// degree in it, and the bus stays free most of the time.
  static constexpr Duration kPollPause = std::chrono::milliseconds(2);

  /// Completes with the first reading that accepts() takes.
  class Sampling : public QueuedOperation {
   public:
    bool attempt() final;
    bool enlist() noexcept final;
    int result() const;

   protected:
    explicit Sampling(Gauge& gauge) noexcept
        : QueuedOperation(gauge.lock_, gauge.readers_), gauge_(&gauge) {}
    Sampling(const Sampling&) = default;
    Sampling& operator=(const Sampling&) = default;
    ~Sampling() = default;

   private:
    virtual bool accepts(int value) = 0;

    Gauge* gauge_;
    std::optional<std::uint64_t> seen_;  // how many readings there had been at the last attempt
    bool refused_one_ = false;
    int value_ = 0;
    std::exception_ptr error_;
  };

  template <class Predicate>
  class [[nodiscard]] Watching final : public Sampling {
   public:
    Watching(Gauge& gauge, Predicate predicate)
        : Sampling(gauge), predicate_(std::move(predicate)) {}

   private:
    bool accepts(int value) override { return predicate_(value); }
    Predicate predicate_;
  };

  /// Waits for a reading that satisfies `predicate`, and returns it. The predicate runs on the
  /// caller's task, and must not wait.
  template <std::predicate<int> Predicate>
  int until(Predicate predicate) {
    return wait(watching(std::move(predicate)));
  }
  template <std::predicate<int> Predicate>
  Watching<Predicate> watching(Predicate predicate) {
    return {*this, std::move(predicate)};
  }

  /// Waits for one reading.
  virtual int read();
  auto reading() {
    return watching([](int) { return true; });
  }

 protected:
  using Device::Device;

  /// Must lead to a publish() or fail(), after `pause` and one bus call. It replaces a request that
  /// is still pausing. It is called under a Lock, so it only passes the request on.
  virtual void request(Duration pause) noexcept = 0;
  /// Gives a reading to all who wait for one. Any thread may call these.
  void publish(int value) noexcept { answer(value, nullptr); }
  void fail(std::string_view cause);

 private:
  void answer(int value, std::exception_ptr error) noexcept;

  Lock lock_;  // guards the rest
  WaitQueue readers_;
  std::optional<Duration> requested_;  // the pause of the request that is out
  std::uint64_t readings_ = 0;
  int value_ = 0;
  std::exception_ptr error_;
};

/// The unit depends on the sensor. Distances are in centimetres.
class Sensor : public Gauge {
 public:
  static constexpr std::string_view kKind = "sensor";

 protected:
  using Gauge::Gauge;
};

/// Counts the degrees that a motor has turned. Positive power counts up.
class Encoder : public Gauge {
 public:
  static constexpr std::string_view kKind = "encoder";

  /// Sets the count to zero. Waits for one bus call.
  virtual void reset() = 0;

  auto reaching(int degrees) {
    return watching(
        [degrees](int count) { return degrees < 0 ? count <= degrees : count >= degrees; });
  }
  /// Waits until the count is `degrees`, or further from zero on that side, and returns it.
  int reaches(int degrees) { return wait(reaching(degrees)); }

 protected:
  using Gauge::Gauge;
};

}  // namespace sinew::hal
