// A Feed broadcasts a device's events, such as key presses, to any number of readers.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/hal/device.hpp>
#include <sinew/wait_queue.hpp>
#include <vector>

namespace sinew::hal {

/// Whether a wait counts as the program needing input, which the simulator's report mentions. A
/// host's own wait for the Power key is passive.
enum class Interest : std::uint8_t { active, passive };

/// The part of a Feed that does not depend on the type of its events.
class FeedBase {
 public:
  /// Makes waits throw a DeviceError with the message of `error`, after they have received the
  /// earlier events. The failure lasts until the next event or recover().
  void fail(const std::exception_ptr& error);
  void recover() { fail(nullptr); }
  void throw_if_failed() const;

  /// Returns `found`, the result of polling the device. If it is empty or false, records the time
  /// for wanted_since().
  template <class Found>
  std::decay_t<Found> polled(Found&& found) {
    if (!found) last_wanted_.store(now(), std::memory_order_relaxed);
    return std::forward<Found>(found);
  }
  /// Whether an active wait is under way, or one has been given up or a poll has found nothing
  /// since `time`.
  [[nodiscard]] bool wanted_since(TimePoint time) const noexcept;

  /// The base of operations that attempt again after each event. attempt() must begin with
  /// catch_up().
  class Listening : public QueuedOperation {
   public:
    bool enlist() noexcept final;
    void withdraw() noexcept final;
    void abandon() noexcept final;
    Awaited awaited() const noexcept final {
      return {.action = "for an event of a device", .needs_nobody = true};
    }

   protected:
    Listening(FeedBase& feed, Interest interest) noexcept
        : QueuedOperation(feed.lock_, feed.listeners_), feed_(&feed), interest_(interest) {}
    Listening(const Listening&) = default;
    Listening& operator=(const Listening&) = default;
    ~Listening() = default;

    void catch_up() noexcept { seen_ = feed_->changes_.load(); }

    FeedBase* feed_;

   private:
    std::uint64_t seen_ = 0;
    Interest interest_;
  };

 protected:
  FeedBase() = default;
  ~FeedBase() = default;

 private:
  template <class T>
  friend class Feed;

  void wake_listeners() noexcept;

  mutable std::mutex mutex_;  // guards `error_` and the Feed's events
  Failure error_;
  /// Counts events and failures, so that a listener can tell whether it has missed one.
  std::atomic<std::uint64_t> changes_{0};
  Lock lock_;
  WaitQueue listeners_;
  /// How many of the listeners have an active interest.
  std::atomic<int> active_{0};
  /// When a poll last found nothing, or an active wait was last given up.
  std::atomic<TimePoint> last_wanted_{TimePoint::min()};
};

/// Keeps its latest events, which any number of readers take in order, each at its own pace. Any
/// thread may call any function. Publishing never waits.
template <class T>
class Feed : public FeedBase {
 public:
  /// A reader that falls further behind loses its oldest events. This is seconds' worth of the
  /// busiest source, a gamepad.
  static constexpr std::size_t kBacklog = 1024;
  /// Of events that have a weight() in bytes, fewer are kept if they are large. A 32-bit controller
  /// has 192 MB in all.
  static constexpr std::size_t kBacklogBytes = std::size_t{sizeof(void*) == 8 ? 16 : 4} << 20;

  /// Completes with the first event, from its starting position on, that satisfies its predicate.
  template <class Predicate>
  class [[nodiscard]] Matching final : public Listening {
   public:
    bool attempt() override {
      Feed& feed = *static_cast<Feed*>(feed_);
      catch_up();
      while ((event_ = feed.take(reader_position_ != nullptr ? *reader_position_ : own_position_,
                                 error_))) {
        if (predicate_(std::as_const(*event_))) return true;
      }
      return error_ != nullptr;
    }
    T result() {
      if (!event_) throw DeviceError(*error_);
      return std::move(*event_);
    }

   private:
    friend Feed;
    Matching(Feed& feed, std::uint64_t* position, Predicate predicate, Interest interest)
        : Listening(feed, interest),
          reader_position_(position),
          own_position_(feed.end()),
          predicate_(std::move(predicate)) {}

    /// The position of the Reader that made this, or null if it uses `own_position_`.
    std::uint64_t* reader_position_;
    std::uint64_t own_position_;
    Predicate predicate_;
    std::optional<T> event_;
    Failure error_;
  };

  using Next = Matching<AcceptAny>;

  /// A subscription: it receives every event published after its construction. For one task at a
  /// time.
  class Reader {
   public:
    explicit Reader(Feed& feed, Interest interest = Interest::active)
        : feed_(&feed), position_(feed.end()), interest_(interest) {}

    T receive() { return wait(receiving()); }
    Next receiving() { return {*feed_, &position_, {}, interest_}; }
    std::optional<T> try_receive() {
      Failure ignored;
      return feed_->take(position_, ignored);
    }

   private:
    Feed* feed_;
    std::uint64_t position_;
    Interest interest_;
  };

  [[nodiscard]] Reader subscribe(Interest interest = Interest::active) {
    return Reader(*this, interest);
  }

  /// The first event from this call on that satisfies `predicate`, which must not wait.
  template <std::predicate<const T&> Predicate = AcceptAny>
  Matching<Predicate> matching(Predicate predicate = {}, Interest interest = Interest::active) {
    return {*this, nullptr, std::move(predicate), interest};
  }

  void publish(T event) {
    {
      const std::lock_guard lock(mutex_);
      weight_ += weight_of(event);
      while (count_ - first_ == kBacklog || (weight_ > kBacklogBytes && first_ < count_)) {
        const T oldest = std::move(ring_[static_cast<std::size_t>(first_++ % kBacklog)]);
        weight_ -= weight_of(oldest);
      }
      if (ring_.size() < kBacklog) {
        ring_.push_back(std::move(event));
      } else {
        ring_[static_cast<std::size_t>(count_ % kBacklog)] = std::move(event);
      }
      ++count_;
      error_ = nullptr;
    }
    wake_listeners();
  }

 private:
  static std::size_t weight_of(const T& event) noexcept {
    if constexpr (requires { event.weight(); }) return event.weight();
    return 0;
  }

  std::uint64_t end() const {
    const std::lock_guard lock(mutex_);
    return count_;
  }

  std::optional<T> take(std::uint64_t& position, Failure& error) const {
    const std::lock_guard lock(mutex_);
    if (position == count_) {
      error = error_;
      return std::nullopt;
    }
    if (position < first_) position = first_;
    return ring_[static_cast<std::size_t>(position++ % kBacklog)];
  }

  /// Event number n is at n % kBacklog. Those from `first_` up to `count_` are kept, and weigh
  /// `weight_`.
  std::vector<T> ring_;
  std::uint64_t first_ = 0;
  std::uint64_t count_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace sinew::hal
