// Routes the events of one hal::Feed to several signals, so that handlers get the events in the
// order in which they came.
//
// Each connected signal has a source task. If each task read the feed for itself, a pad's release
// could overtake its last movement. So the tasks only wake up, and the first to run emits all the
// pending events, from the one `reader_`. The tasks share the program's processor and do not wait
// while they use the reader, so it needs no lock.
#pragma once

#include <sinew/hal/feed.hpp>

#include "api/program_state.hpp"

namespace sinew::api {

/// `Describe(key, event)` returns the arguments for that key's signal, or nothing if the event is
/// not for that signal. A router must be owned by a std::shared_ptr.
template <class Key, class Event, std::optional<script::Data> (*Describe)(const Key&, const Event&)>
class SignalRouter : public std::enable_shared_from_this<SignalRouter<Key, Event, Describe>> {
 public:
  /// `feed` must outlive it, or belong to `owner`.
  explicit SignalRouter(hal::Feed<Event>& feed, const std::shared_ptr<void>& owner = {})
      : feed_(owner, &feed), reader_(feed) {}

  /// Returns the same signal for the same key.
  [[nodiscard]] SharedSignal signal(const Key& key) {
    const auto source = [this](script::Signal& /*signal*/) { relay(this->shared_from_this()); };
    return {this->shared_from_this(), &signals_.try_emplace(key, source).first->second};
  }

 private:
  static void relay(const std::shared_ptr<SignalRouter>& self) {
    if (self->relays_++ == 0) self->reader_ = self->feed_->subscribe();
    const auto leave = [](SignalRouter* router) { --router->relays_; };
    const std::unique_ptr<SignalRouter, decltype(leave)> place(self.get(), leave);
    for (auto wakeup = self->feed_->subscribe();; self->emit_pending()) wakeup.receive();
  }

  void emit_pending() {
    while (const std::optional<Event> event = reader_.try_receive()) {
      for (auto& [key, signal] : signals_) {
        if (const auto arguments = Describe(key, *event)) signal.emit(*arguments);
      }
    }
  }

  std::shared_ptr<hal::Feed<Event>> feed_;
  typename hal::Feed<Event>::Reader reader_;
  /// How many source tasks are running. The first to start discards the events before it.
  int relays_ = 0;
  std::map<Key, script::Signal> signals_;
};

}  // namespace sinew::api
