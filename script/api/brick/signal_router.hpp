// Several signals of one feed, whose handlers hear its events in the order in which they came.
//
// A task to each signal could let a pad's release overtake its last movement. So those tasks only
// wake up, and whichever is first passes on all that has come through the one `reader_`. They share
// the program's processor, and do not wait while they use it.
#pragma once

#include <map>
#include <memory>
#include <sinew/hal/feed.hpp>
#include <sinew/script/signal.hpp>

namespace sinew::js {

/// `Describe(key, event)` gives the arguments for the signal of that key, or nothing. It must be
/// held by a std::shared_ptr.
template <class Key, class Event, std::optional<script::Data> (*Describe)(const Key&, const Event&)>
class Switchboard : public std::enable_shared_from_this<Switchboard<Key, Event, Describe>> {
 public:
  /// `feed` must outlive it, or belong to `owner`.
  explicit Switchboard(hal::Feed<Event>& feed, const std::shared_ptr<void>& owner = {})
      : feed_(owner, &feed), reader_(feed) {}

  /// The same one for the same key.
  [[nodiscard]] std::shared_ptr<script::Signal> signal(const Key& key) {
    const auto source = [this](script::Signal& /*signal*/) { relay(this->shared_from_this()); };
    return {this->shared_from_this(), &signals_.try_emplace(key, source).first->second};
  }

 private:
  static void relay(const std::shared_ptr<Switchboard>& self) {
    if (self->relays_++ == 0) self->reader_ = self->feed_->subscribe();
    const auto leave = [](Switchboard* board) { --board->relays_; };
    const std::unique_ptr<Switchboard, decltype(leave)> place(self.get(), leave);
    for (auto alarm = self->feed_->subscribe();; self->pass_on()) alarm.receive();
  }

  void pass_on() {
    while (const std::optional<Event> event = reader_.try_receive()) {
      for (auto& [key, signal] : signals_) {
        if (const auto arguments = Describe(key, *event)) signal.emit(*arguments);
      }
    }
  }

  std::shared_ptr<hal::Feed<Event>> feed_;
  typename hal::Feed<Event>::Reader reader_;
  int relays_ = 0;
  std::map<Key, script::Signal> signals_;
};

}  // namespace sinew::js
