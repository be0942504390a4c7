// Every value that is sent arrives once, and in order.
#include <deque>
#include <sinew/channel.hpp>
#include <sinew/select.hpp>

#include "stress/scenario.hpp"

namespace sinew::stress {
namespace {

/// Senders and receivers on a few channels, which are closed at the end or in the middle.
class Market final : public Scenario {
 public:
  explicit Market(Casting& casting)
      : each_(casting.length),
        senders_(casting.dice.magnitude(3)),
        closes_early_(casting.dice.one_in(4)),
        ledger_(senders_ * each_) {
    constexpr std::array<std::size_t, 6> kCapacities{0, 0, 1, 2, 16, kUnbounded};
    for (std::size_t count = casting.dice.between(1, 3); count > 0; --count) {
      channels_.emplace_back(casting.dice.pick(kCapacities));
    }
    casting.add(senders_, this, &Market::send_all);
    casting.add(channels_.size() + casting.dice.below(4), this, &Market::receive_from_one);
    casting.add(casting.dice.below(3), this, &Market::receive_from_any);
  }

  void audit(bool is_whole) override {
    Order order = new_order();
    for (std::size_t index = 0; index < channels_.size(); ++index) {
      require(!is_whole || channels_[index].size() == 0, "a channel ended with values in it");
      while (take(order, index, channels_[index].try_recv())) {
      }
    }
    ledger_.audit(is_whole && !closes_early_);
  }

 private:
  /// For one receiver: the least value that may yet come from each sender through each channel.
  using Order = std::vector<std::size_t>;
  [[nodiscard]] Order new_order() const { return Order(senders_ * channels_.size()); }

  bool take(Order& order, std::size_t channel, const std::optional<Token>& token) {
    if (!token) return false;
    const std::size_t id = token->id();
    ledger_.note_arrival(id);
    std::size_t& least = order[id / each_ * channels_.size() + channel];
    require(id >= std::exchange(least, id + 1), "a value overtook an earlier one");
    return true;
  }

  void send_all(Actor& actor, std::size_t sender) {
    Order order = new_order();
    for (std::size_t id = sender * each_; id < (sender + 1) * each_; ++id) {
      send(actor, order, id);
      actor.step();
      if (closes_early_ && actor.dice.one_in(each_)) actor.dice.pick(channels_).close();
    }
    if (finished_.fetch_add(1) + 1 < senders_) return;
    for (Channel<Token>& channel : channels_) channel.close();
  }

  void send(Actor& actor, Order& order, std::size_t id) {
    Token token(id);
    bool is_over = false;
    const auto conclude = [&](bool sent) {
      is_over = true;
      if (sent) return ledger_.note_sent(id);
      require(closes_early_, "a send to an open channel failed");
      require(token.id() == id, "a send that failed changed its value");
    };
    Channel<Token>& channel = actor.dice.pick(channels_);
    if (auto sending = channel.sending(std::ref(token)); actor.gamble(sending)) {
      return conclude(sending.result());
    }
    if (actor.dice.one_in(4)) {
      // It may offer to send and to receive on one channel, and must not meet itself.
      const std::size_t index = actor.dice.below(channels_.size());
      Channel<Token>& other = channels_[index];
      actor.insist([&] {
        select(on(channel.sending(std::ref(token)), conclude),
               on(other.sending(std::ref(token)), conclude),
               on(other.receiving(), [&](const auto& value) { take(order, index, value); }));
      });
    }
    if (!is_over) actor.insist([&] { conclude(channel.send(std::move(token))); });
  }

  void receive_from_one(Actor& actor, std::size_t receiver) {
    const std::size_t index = receiver % channels_.size();
    Channel<Token>& channel = channels_[index];
    Order order = new_order();
    for (bool is_open = true; is_open; actor.step()) {
      if (auto receiving = channel.receiving(); actor.gamble(receiving)) {
        is_open = take(order, index, receiving.result());
      } else {
        actor.insist([&] { is_open = take(order, index, channel.recv()); });
      }
    }
  }

  void receive_from_any(Actor& actor, std::size_t /*index*/) {
    Order order = new_order();
    Selector selector;
    for (bool are_open = true; are_open; actor.step()) {
      actor.insist([&] {
        for (std::size_t index = 0; index < channels_.size(); ++index) {
          selector.on(channels_[index].receiving(),
                      [&, index](const auto& value) { are_open = take(order, index, value); });
        }
        selector.wait();
      });
    }
  }

  const std::size_t each_;
  const std::size_t senders_;
  const bool closes_early_;
  Ledger ledger_;
  std::deque<Channel<Token>> channels_;
  std::atomic<std::size_t> finished_{0};
};

/// One baton goes round a ring. Only its holder can run, so any lost wake-up stops them all.
class Relay final : public Scenario {
 public:
  explicit Relay(Casting& casting) : laps_(2 * casting.length) {
    for (std::size_t count = 1 + casting.dice.magnitude(3); count > 0; --count) {
      hands_.emplace_back(casting.dice.below(2));
    }
    casting.add(hands_.size(), this, &Relay::run_leg);
  }

  void audit(bool is_whole) override {
    require(!is_whole || passes_ == laps_ * hands_.size(), "the baton missed some hands");
  }

 private:
  void run_leg(Actor& actor, std::size_t runner) {
    const std::size_t runners = hands_.size();
    for (std::size_t due = runner; due < laps_ * runners; due += runners) {
      if (due > 0) {
        actor.insist([&] { require(hands_[runner].recv() == due, "the wrong baton arrived"); });
      }
      require(passes_++ == due, "two runners held the baton");
      actor.step();
      if (due + 1 == laps_ * runners) return;
      actor.insist([&] { hands_[(runner + 1) % runners].send(due + 1); });
    }
  }

  const std::size_t laps_;
  std::deque<Channel<std::size_t>> hands_;
  std::size_t passes_ = 0;  // the holder's
};

}  // namespace

std::vector<Kind> channel_scenarios() { return {kind<Market>("market"), kind<Relay>("relay")}; }

}  // namespace sinew::stress
