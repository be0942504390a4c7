// Values passed between tasks, first in, first out.
//
// Under `lock_`: receivers wait only while the buffer is empty, and senders only while it is full.
// Whoever arrives second moves the value and completes the other's operation, so a woken task has
// nothing left to do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <optional>
#include <sinew/detail/ring.hpp>
#include <sinew/errors.hpp>
#include <sinew/wait_queue.hpp>

namespace sinew {

/// The capacity of a channel whose senders never wait.
inline constexpr std::size_t kUnbounded = std::numeric_limits<std::size_t>::max();

/// Any number of tasks and threads may send and receive. Waiters are served by priority, and then
/// in order of arrival. T's move constructor runs under a Lock, so it must not wait.
template <class T>
class Channel {
  class Sender;

 public:
  /// With capacity 0, each send waits for a receiver. Takes the buffer's memory at once, unless the
  /// capacity is kUnbounded, which -1 converts to. Throws UsageError for any other negative number.
  explicit Channel(std::size_t capacity = 0) : capacity_(capacity), buffer_(room_for(capacity)) {}
  // Compilers quote the next line when a channel is captured or passed by value.
  Channel(const Channel&) = delete;  // capture it by reference, or share it by std::shared_ptr
  Channel& operator=(const Channel&) = delete;

  class Receiving;
  class Sending;
  class SendingReferred;
  class SendingMoved;
  class Iterator;

  /// Waits for room or a receiver. Gives false if the channel is closed. A value that is not sent
  /// is not moved from. A cancelled task can still send what needs no waiting: see cancel.hpp.
  [[gnu::always_inline]] bool send(T&& value) {
    // Here and in receive_into(): wait(), but with the operation made only if it has to be
    // enlisted.
    detail::Waiter& self = detail::begin_send();
    if (const Put outcome = put(value); outcome != Put::full) return outcome == Put::sent;
    SendingReferred operation(*this, value);
    detail::park_until_complete(self, operation);
    return operation.result();
  }
  [[gnu::always_inline]] bool send(const T& value) { return send(T(value)); }

  /// Waits for a value. Gives nothing once the channel is closed and empty.
  [[gnu::always_inline]] std::optional<T> recv() {
    std::optional<T> value;
    receive_into(value);
    return value;
  }

  /// These never wait: they give false or nothing instead.
  bool try_send(T&& value) { return put(value) == Put::sent; }
  bool try_send(const T& value) { return try_send(T(value)); }
  std::optional<T> try_recv() {
    std::optional<T> value;
    take(value);
    return value;
  }

  Receiving receiving() noexcept { return Receiving(*this); }
  /// Sends a copy.
  Sending sending(const T& value) { return Sending(*this, value); }
  /// Moves from `value` only if the operation wins, so `value` must outlive it.
  auto sending(T&& value) noexcept {
    if constexpr (std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>) {
      return Sending(*this, value);
    } else {
      return SendingMoved(*this, value);
    }
  }
  /// The same for a Selector, whose cases outlive temporaries.
  template <std::same_as<T> U>
  SendingReferred sending(std::reference_wrapper<U> value) noexcept {
    return SendingReferred(*this, value.get());
  }

  /// Buffered values still arrive; waiting and later sends give false. Closing twice is harmless.
  void close() noexcept {
    Wakeups wakeups;
    const Locked locked(lock_);
    closed_ = true;
    receivers_.complete_all(wakeups);
    senders_.complete_all(wakeups);
  }

  [[nodiscard]] bool closed() const noexcept {
    const Locked locked(lock_);
    return closed_;
  }
  /// How many values are buffered.
  [[nodiscard]] std::size_t size() const noexcept {
    const Locked locked(lock_);
    return buffer_.size();
  }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// A range-for receives until the channel is closed and empty.
  Iterator begin() { return Iterator(*this); }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  /// What put() did with a value.
  enum class Put : std::uint8_t { sent, closed, full };

  /// A move constructor may take a std::mutex, for which sinew::hook must then not park the task.
  struct NoGuard {};
  using MoveGuard = std::conditional_t<std::is_trivially_copyable_v<T>, NoGuard, detail::NoParking>;

  static std::size_t room_for(std::size_t capacity) {
    if (capacity == kUnbounded) return 0;
    if (capacity > PTRDIFF_MAX / sizeof(T)) {
      detail::misuse("a Channel's capacity is negative, or too large for any memory");
    }
    return capacity;
  }

  /// recv(), into an empty `value`, so that a buffered value is moved only once.
  [[gnu::always_inline]] void receive_into(std::optional<T>& value) {
    detail::Waiter& self = detail::begin_wait();
    if (take(value)) {
      if (SINEW_RARELY(!value)) detail::check_alert(self);  // see check_for_false_end()
      return;
    }
    Receiving operation(*this);
    detail::park_until_complete(self, operation);
    if (operation.value_) value.emplace(std::move(*operation.value_));
  }

  /// Gives the value to a waiting receiver or to the buffer, without waiting.
  [[gnu::always_inline]] Put put(T& value) {
    Wakeups wakeups;
    [[maybe_unused]] const MoveGuard guard;
    const Locked locked(lock_);
    if (SINEW_RARELY(closed_)) return Put::closed;
    if (auto* const receiver = static_cast<Receiving*>(receivers_.complete_first(wakeups))) {
      hand_over(*receiver, [&] { receiver->value_.emplace(std::move(value)); });
      return Put::sent;
    }
    if (buffer_.size() == capacity_) return Put::full;
    if (SINEW_RARELY(buffer_.size() == buffer_.room())) buffer_.grow(lock_);
    buffer_.push(std::move(value));
    return Put::sent;
  }

  /// Returns false if a receiver would have to wait.
  [[gnu::always_inline]] bool take(std::optional<T>& value) {
    Wakeups wakeups;
    [[maybe_unused]] const MoveGuard guard;
    const Locked locked(lock_);
    if (buffer_.size() > 0) {
      value.emplace(std::move(buffer_.front()));
      buffer_.pop();
      if (!senders_.empty()) refill(wakeups);
      return true;
    }
    if (auto* const sender = static_cast<Sender*>(senders_.complete_first(wakeups))) {
      hand_over(*sender, [&] { value.emplace(std::move(*sender->value_)); });
      sender->sent_ = true;
      return true;
    }
    return closed_;
  }

  /// Moves the first waiting sender's value into the buffer, which has room for it.
  [[gnu::noinline]] void refill(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_) {
    while (auto* const sender = static_cast<Sender*>(senders_.complete_first(wakeups))) {
      try {
        buffer_.push(std::move(*sender->value_));
        sender->sent_ = true;
        return;
      } catch (...) {
        sender->revoke();  // it tries again, and so meets the error itself
      }
    }
  }

  /// Moves a value to or from `partner`, which has just been completed. If the move throws, the
  /// partner goes back to waiting.
  template <class Move>
  [[gnu::always_inline]] static void hand_over(Operation& partner, Move move) {
    try {
      move();
    } catch (...) {
      partner.revoke();
      throw;
    }
  }

  mutable Lock lock_;
  WaitQueue receivers_ SINEW_GUARDED_BY(lock_);
  WaitQueue senders_ SINEW_GUARDED_BY(lock_);
  bool closed_ SINEW_GUARDED_BY(lock_) = false;
  const std::size_t capacity_;
  detail::Ring<T> buffer_ SINEW_GUARDED_BY(lock_);
};

/// Stands in for a channel of what it cannot hold, so that the compiler reports only that.
template <class T>
  requires(!std::is_object_v<T> || std::is_const_v<T> || std::is_array_v<T>)
class Channel<T> {
  static_assert(!std::is_void_v<T>, "for a channel without values, use Channel<std::monostate>");
  static_assert(std::is_void_v<T>,
                "a Channel holds values that it can move: for a reference use a pointer, for an "
                "array std::array, and leave const out");

 public:
  explicit Channel(std::size_t capacity = 0);
  bool send(auto&&... value);
  std::optional<std::nullptr_t> recv();
  void close();
};

template <class T>
class [[nodiscard]] Channel<T>::Receiving final : public QueuedOperation {
 public:
  explicit Receiving(Channel& channel) noexcept
      : QueuedOperation(channel.lock_, channel.receivers_) {}

  [[gnu::always_inline]] bool attempt() override { return channel().take(value_); }
  bool only_found_an_end() const noexcept override { return !value_; }
  bool enlist() noexcept override {
    return enlist_unless(channel().lock_, [this]() SINEW_REQUIRES(channel().lock_) {
      return SINEW_RARELY(channel().buffer_.size() > 0) || SINEW_RARELY(channel().closed_) ||
             channel().senders_.has_other_than(waiter());
    });
  }
  std::optional<T> result() { return std::move(value_); }
  Awaited awaited() const noexcept override {
    return {.action = "to receive from channel", .object = &channel()};
  }

 private:
  friend Channel;

  /// Found from its queue, to save a pointer in each parked stackless task.
  [[nodiscard]] Channel& channel() const noexcept {
    return *reinterpret_cast<Channel*>(reinterpret_cast<char*>(&queue()) -
                                       offsetof(Channel, receivers_));
  }

  std::optional<T> value_;
};

/// The base of the three sending operations, which differ in where the value is kept.
template <class T>
class Channel<T>::Sender : public QueuedOperation {
 public:
  static constexpr bool kSends = true;

  bool enlist() noexcept final {
    return enlist_unless(channel_->lock_, [this]() SINEW_REQUIRES(channel_->lock_) {
      return SINEW_RARELY(channel_->buffer_.size() < channel_->capacity_) ||
             SINEW_RARELY(channel_->closed_) || channel_->receivers_.has_other_than(waiter());
    });
  }
  bool result() const noexcept { return sent_; }
  Awaited awaited() const noexcept final {
    return {.action = "to send to channel", .object = channel_};
  }

 protected:
  Sender(Channel& channel, T* value) noexcept
      : QueuedOperation(channel.lock_, channel.senders_), value_(value), channel_(&channel) {}

  [[gnu::always_inline]] bool try_put() {
    const Put put = channel_->put(*value_);
    sent_ = put == Put::sent;
    return put != Put::full;
  }

  T* value_;

 private:
  friend Channel;
  Channel* channel_;
  bool sent_ = false;
};

/// Sends its own copy of the value.
template <class T>
class [[nodiscard]] Channel<T>::Sending final : public Sender {
 public:
  Sending(Channel& channel, const T& value) : Sender(channel, nullptr), copy_(value) {}

  [[gnu::always_inline]] bool attempt() override {
    this->value_ = std::addressof(copy_);  // here, as the operation may have been moved
    return this->try_put();
  }

 private:
  T copy_;
};

/// Moves from the caller's value, and only if it wins.
template <class T>
class [[nodiscard]] Channel<T>::SendingReferred : public Sender {
 public:
  SendingReferred(Channel& channel, T& value) noexcept : Sender(channel, std::addressof(value)) {}
  [[gnu::always_inline]] bool attempt() final { return this->try_put(); }
};

/// The same for a value that may be a temporary, which a Selector refuses.
template <class T>
class [[nodiscard]] Channel<T>::SendingMoved final : public SendingReferred {
 public:
  static constexpr bool kMayBorrowTemporary = true;
  using SendingReferred::SendingReferred;
};

template <class T>
class Channel<T>::Iterator {
 public:
  using value_type = T;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(Channel& channel) : channel_(&channel) { ++*this; }

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): as with any iterator, not at the end
  T& operator*() const noexcept { return *value_; }
  [[gnu::always_inline]] Iterator& operator++() {
    value_.reset();
    channel_->receive_into(value_);
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !value_; }

 private:
  Channel* channel_;
  mutable std::optional<T> value_;
};

}  // namespace sinew
