// Every subscriber gets each value. A subscriber that falls behind is dropped, so that it can
// neither hold up the others nor fill the memory.
#pragma once

#include <list>
#include <mutex>
#include <sinew/channel.hpp>
#include <sinew/mutex.hpp>

template <class T>
class Broadcast {
 public:
  /// Gets what is published while it exists. Its channel closes if `backlog` values are unread when
  /// another comes.
  class Subscription {
   public:
    Subscription(Broadcast& source, std::size_t backlog) : source_(source) {
      const std::lock_guard lock(source_.mutex_);
      inbox_ = source_.inboxes_.emplace(source_.inboxes_.end(), backlog);
    }
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription() {
      const std::lock_guard lock(source_.mutex_);
      source_.inboxes_.erase(inbox_);
    }

    [[nodiscard]] sinew::Channel<T>& inbox() const { return *inbox_; }

   private:
    Broadcast& source_;
    typename std::list<sinew::Channel<T>>::iterator inbox_;
  };

  void publish(const T& value) {
    const std::lock_guard lock(mutex_);
    for (sinew::Channel<T>& inbox : inboxes_) {
      if (!inbox.try_send(value)) inbox.close();
    }
  }

 private:
  sinew::Mutex mutex_;
  std::list<sinew::Channel<T>> inboxes_;
};
