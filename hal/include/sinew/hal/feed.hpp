// Things that happen, told to everyone who listens.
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

/// Whether a wait shows that the program needs input. A host's wait for the Power key does not.
enum class Interest : std::uint8_t { active, passive };

/// The part of a Feed that does not depend on the type of its events.
class FeedBase {
 public:
  FeedBase(const FeedBase&) = delete;
  FeedBase& operator=(const FeedBase&) = delete;

  /// Has waits throw a DeviceError with the message of `error`, once they have had the events
  /// before it, until the next event or recover().
  void fail(const std::exception_ptr& error);
  void recover() { fail(nullptr); }
  void throw_if_failed() const;

  /// Passes on what a look at the device has found, and remembers a look that found nothing.
  template <class Found>
  std::decay_t<Found> polled(Found&& found) {
    if (!found) wanted_.store(now(), std::memory_order_relaxed);
    return std::forward<Found>(found);
  }
  /// Whether anyone waits for an event now, or has waited or looked in vain since `time`.
  [[nodiscard]] bool wanted_since(TimePoint time) const noexcept;

  /// An operation that attempts again after each event. Its attempt() begins with catch_up().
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

  void announce() noexcept;

  mutable std::mutex mutex_;  // guards `error_` and the Feed's events
  Failure error_;
  std::atomic<std::uint64_t> changes_{0};
  Lock lock_;
  WaitQueue listeners_;
  std::atomic<int> active_{0};
  std::atomic<TimePoint> wanted_{TimePoint::min()};
};

/// Keeps its latest events, which any number of readers take in order, each at its own pace. Any
/// thread may call any function. Publishing never waits.
template <class T>
class Feed : public FeedBase {
  struct Any {
    bool operator()(const T& /*event*/) const noexcept { return true; }
  };

 public:
  /// A reader that falls further behind loses its oldest events. This is seconds' worth of the
  /// busiest source, a gamepad.
  static constexpr std::size_t kBacklog = 1024;
  /// Of events that have a weight() in bytes, fewer are kept if they are large. A 32-bit controller
  /// has 192 MB in all.
  static constexpr std::size_t kBacklogBytes = std::size_t{sizeof(void*) == 8 ? 16 : 4} << 20;

  /// Completes with the first event from a place on that its predicate takes.
  template <class Predicate>
  class [[nodiscard]] Matching final : public Listening {
   public:
    bool attempt() override {
      Feed& feed = *static_cast<Feed*>(feed_);
      catch_up();
      while ((event_ = feed.take(shared_ != nullptr ? *shared_ : own_, error_))) {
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
    Matching(Feed& feed, std::uint64_t* place, Predicate predicate, Interest interest)
        : Listening(feed, interest),
          shared_(place),
          own_(feed.end()),
          predicate_(std::move(predicate)) {}

    std::uint64_t* shared_;  // a Reader's place
    std::uint64_t own_;
    Predicate predicate_;
    std::optional<T> event_;
    Failure error_;
  };

  using Next = Matching<Any>;

  /// Sees every event published after its making. For one task at a time.
  class Reader {
   public:
    explicit Reader(Feed& feed, Interest interest = Interest::active)
        : feed_(&feed), place_(feed.end()), interest_(interest) {}

    T receive() { return wait(receiving()); }
    Next receiving() { return {*feed_, &place_, {}, interest_}; }
    std::optional<T> try_receive() {
      Failure ignored;
      return feed_->take(place_, ignored);
    }

   private:
    Feed* feed_;
    std::uint64_t place_;
    Interest interest_;
  };

  [[nodiscard]] Reader subscribe(Interest interest = Interest::active) {
    return Reader(*this, interest);
  }

  /// The first event from this call on that satisfies `predicate`, which must not wait.
  template <std::predicate<const T&> Predicate = Any>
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
    announce();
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

  std::optional<T> take(std::uint64_t& place, Failure& error) const {
    const std::lock_guard lock(mutex_);
    if (place == count_) {
      error = error_;
      return std::nullopt;
    }
    if (place < first_) place = first_;
    return ring_[static_cast<std::size_t>(place++ % kBacklog)];
  }

  std::vector<T> ring_;
  std::uint64_t first_ = 0;  // the oldest that is kept
  std::uint64_t count_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace sinew::hal
