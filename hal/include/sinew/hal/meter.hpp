// Devices that are read. Every kind of sensor gets its waits from here.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/task_listener.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew::hal {

/// How a device's readings come about.
enum class Delivery : std::uint8_t {
  /// It is asked for each one, so a wait sees only readings taken after it began.
  on_request,
  /// It sends them at its own pace. The latest reading or failure holds until the next.
  streamed,
};

/// The part of a Meter that does not depend on the type of its readings.
class MeterBase : public Device {
 public:
  /// The pause between readings while a condition is awaited. A wheel at full power turns about a
  /// degree in it, and the bus stays free most of the time.
  static constexpr Duration kPollPause = std::chrono::milliseconds(2);

 protected:
  explicit MeterBase(std::string port, Delivery delivery) noexcept
      : Device(std::move(port)), delivery_(delivery) {}

  /// Must lead to a publish() or fail(), after `pause` and one bus call. It replaces a request that
  /// is still pausing. It is called under a Lock, so it only passes the request on. To a streamed
  /// device it only says that somebody waits, which is the time to start a stream that is stopped.
  virtual void request(Duration pause) noexcept = 0;
  /// The pause that next() asks for.
  [[nodiscard]] virtual Duration period() const noexcept { return kPollPause; }

  /// Has all who wait for a reading throw DeviceError. Any thread may call it.
  void fail(std::string_view cause);
  /// Drops the latest reading or failure of a stream that has stopped, so that the next wait calls
  /// request(). Those who wait already request again.
  void forget() noexcept;
  /// The same, but a failure stays.
  void forget_reading() noexcept;

 private:
  template <class T>
  friend class Meter;

  class Sampling : public QueuedOperation {
   public:
    bool attempt() final;
    bool enlist() noexcept final;
    Awaited awaited() const noexcept final {
      return {.action = "for a reading of", .name = meter_->port(), .needs_nobody = true};
    }

   protected:
    Sampling(MeterBase& meter, bool only_new) noexcept
        : QueuedOperation(meter.lock_, meter.readers_), meter_(&meter), only_new_(only_new) {}
    Sampling(const Sampling&) = default;
    Sampling& operator=(const Sampling&) = default;
    ~Sampling() = default;

    MeterBase* meter_;
    Failure error_;

   private:
    /// Copies the meter's reading, under its lock.
    virtual void copy() noexcept = 0;
    virtual bool accepts() = 0;

    std::optional<std::uint64_t> seen_;  // how many answers there had been at the last attempt
    bool only_new_;
    bool refused_one_ = false;
  };

  /// With `lock_` held. Leaves the previous error in `error`, to be freed outside the lock.
  void answer(Wakeups& wakeups, Failure& error) noexcept;
  void wake_readers(Wakeups& wakeups) noexcept;
  void let_the_stream_flow() const;

  const Delivery delivery_;
  Lock lock_;  // guards the rest, and the Meter's reading
  WaitQueue readers_;
  std::optional<Duration> requested_;  // the pause of the request that is out
  int requested_priority_ = 0;         // the highest of those who have asked for it
  std::uint64_t answers_ = 0;
  bool has_answer_ = false;
  Failure error_;
};

/// Gives readings of type T. Waits share them, so one that loses or is cancelled takes nothing from
/// the others. A wait throws DeviceError if the device has failed.
template <class T>
class Meter : public MeterBase {
  static_assert(std::is_nothrow_copy_assignable_v<T>, "readings are copied under a Lock");

 public:
  using Reading = T;

  /// Completes with the first reading that its predicate takes.
  template <class Predicate>
  class [[nodiscard]] Watching final : public Sampling {
   public:
    Watching(Meter& meter, Predicate predicate, bool only_new = false)
        : Sampling(meter, only_new), predicate_(std::move(predicate)) {}

    T result() const {
      if (error_) throw DeviceError(*error_);
      return value_;
    }

   private:
    void copy() noexcept override { value_ = static_cast<Meter*>(meter_)->value_; }
    bool accepts() override { return predicate_(std::as_const(value_)); }

    Predicate predicate_;
    T value_{};
  };

  /// Waits for a reading that satisfies `predicate`, and returns it. The predicate runs on the
  /// caller's task, and must not wait.
  template <std::predicate<const T&> Predicate>
  T until(Predicate predicate) {
    const Activity activity("until", port());
    return wait(watching(std::move(predicate)));
  }
  template <std::predicate<const T&> Predicate>
  Watching<Predicate> watching(Predicate predicate) {
    return {*this, std::move(predicate)};
  }

  /// The present reading. Other tasks always get a turn, so a loop of reads starves nobody.
  virtual T read() {
    const Activity activity("read", port());
    let_the_stream_flow();
    return wait(reading());
  }
  auto reading() { return Watching<Any>(*this, {}); }

  /// Waits for the device's next reading, at the device's own pace. A caller that falls behind
  /// skips readings.
  T next() {
    const Activity activity("next", port());
    return wait(updating());
  }
  auto updating() { return Watching<Any>(*this, {}, true); }

 protected:
  explicit Meter(std::string port, Delivery delivery = Delivery::on_request) noexcept
      : MeterBase(std::move(port), delivery) {}

  /// Gives a reading to all who wait for one. Any thread may call it.
  void publish(T value) noexcept {
    Failure none;
    Wakeups wakeups;
    const Locked locked(lock_);
    std::swap(value_, value);
    answer(wakeups, none);
  }

 private:
  struct Any {
    bool operator()(const T& /*reading*/) const noexcept { return true; }
  };

  T value_{};
};

}  // namespace sinew::hal
