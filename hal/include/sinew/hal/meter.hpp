// A Meter is a device that gives readings. Every kind of sensor derives from it, and gets its waits
// from here: read(), next() and until().
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/task.hpp>
#include <sinew/task_listener.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew::hal {

/// Whether a device is polled, or sends readings by itself.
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

  /// Asks the device for a reading. It must lead to publish() or fail(), after `pause` and one bus
  /// call, and it replaces an earlier request whose pause has not passed. It is called under a
  /// Lock, so it may only hand the request on. For a streamed device it just means that somebody is
  /// waiting, which is the time to start a stopped stream.
  virtual void request(Duration pause) noexcept = 0;
  /// The pause that next() asks for.
  [[nodiscard]] virtual Duration period() const noexcept { return kPollPause; }

  /// Makes every present wait for a reading throw DeviceError. Any thread may call it.
  void fail(std::string_view cause);
  /// Drops the latest reading or failure of a stream that has stopped, so that the next wait calls
  /// request(). Waits that are under way call it again too.
  void forget() noexcept { forget_answer(false); }
  /// Like forget(), but keeps a failure.
  void forget_reading() noexcept { forget_answer(true); }

 private:
  template <class T>
  friend class Meter;

  /// The part of Watching that does not depend on the reading's type. An answer is a reading or a
  /// failure.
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
    /// Ignores a streamed device's latest reading, and waits for the next.
    bool only_new_;
    /// The predicate was false for the last reading, so the next request comes after a pause.
    bool rejected_reading_ = false;
  };

  /// Records an answer and wakes the readers. The caller holds `lock_`. The previous error is left
  /// in `error`, so that it is freed outside the lock.
  void answer(Wakeups& wakeups, Failure& error) noexcept;
  void forget_answer(bool keep_failure) noexcept;
  void wake_readers(Wakeups& wakeups) noexcept;

  const Delivery delivery_;
  Lock lock_;  // guards the rest, and the Meter's reading
  WaitQueue readers_;
  /// The pause of the outstanding request, if there is one.
  std::optional<Duration> requested_;
  /// The highest priority among the tasks that wait for that request.
  int requested_priority_ = 0;  // the highest of those who have asked for it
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

  /// Completes with the first reading that satisfies its predicate.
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
    if (delivery_ == Delivery::streamed) yield();  // its latest reading needs no wait
    return wait(reading());
  }
  auto reading() { return Watching<AcceptAny>(*this, {}); }

  /// Waits for the device's next reading, at the device's own pace. A caller that falls behind
  /// skips readings.
  T next() {
    const Activity activity("next", port());
    return wait(updating());
  }
  auto updating() { return Watching<AcceptAny>(*this, {}, true); }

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
  T value_{};
};

}  // namespace sinew::hal
