// Every value that is sent arrives once, and in order.
#include <deque>
#include <sinew/channel.hpp>
#include <sinew/select.hpp>

#include "stress/scenario.hpp"

namespace sinew::stress {
namespace {

template <class T>
Async<std::optional<T>> receive(Actor& actor, Channel<T>& channel) {
  return actor.insist([&] { return channel.recv(); }, [&] { return channel.receiving(); });
}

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

  Async<> send_all(Actor& actor, std::size_t sender) {
    Order order = new_order();
    for (std::size_t id = sender * each_; id < (sender + 1) * each_; ++id) {
      co_await send(actor, order, id);
      co_await actor.step();
      if (closes_early_ && actor.dice.one_in(each_)) actor.dice.pick(channels_).close();
    }
    if (finished_.fetch_add(1) + 1 < senders_) co_return;
    for (Channel<Token>& channel : channels_) channel.close();
  }

  Async<> send(Actor& actor, Order& order, std::size_t id) {
    Token token(id);
    bool is_over = false;
    const auto conclude = [&](bool sent) {
      is_over = true;
      if (sent) return ledger_.note_sent(id);
      require(closes_early_, "a send to an open channel failed");
      require(token.id() == id, "a send that failed changed its value");
    };
    Channel<Token>& channel = actor.dice.pick(channels_);
    const auto offer = [&] { return channel.sending(std::ref(token)); };
    auto sending = offer();
    if (co_await actor.gamble(sending)) co_return conclude(sending.result());
    if (actor.dice.one_in(4)) {
      // It may offer to send and to receive on one channel, and must not meet itself.
      const std::size_t index = actor.dice.below(channels_.size());
      Channel<Token>& other = channels_[index];
      const auto arrive = [&](const auto& value) { take(order, index, value); };
      const auto with_cases = [&](auto choose) {
        return choose(on(offer(), conclude), on(other.sending(std::ref(token)), conclude),
                      on(other.receiving(), arrive));
      };
      const auto plainly = [](auto... cases) { select(cases...); };
      const auto awaitably = [](auto... cases) { return selecting(std::move(cases)...); };
      co_await actor.insist([&] { with_cases(plainly); }, [&] { return with_cases(awaitably); });
    }
    if (is_over) co_return;
    conclude(co_await actor.insist([&] { return channel.send(std::move(token)); }, offer));
  }

  Async<> receive_from_one(Actor& actor, std::size_t receiver) {
    const std::size_t index = receiver % channels_.size();
    Channel<Token>& channel = channels_[index];
    Order order = new_order();
    for (bool is_open = true; is_open;) {
      auto receiving = channel.receiving();
      if (co_await actor.gamble(receiving)) {
        is_open = take(order, index, receiving.result());
      } else {
        is_open = take(order, index, co_await receive(actor, channel));
      }
      co_await actor.step();
    }
  }

  Async<> receive_from_any(Actor& actor, std::size_t /*index*/) {
    Order order = new_order();
    Selector selector;
    bool are_open = true;
    const auto filled = [&]() -> Selector& {
      for (std::size_t index = 0; index < channels_.size(); ++index) {
        selector.on(channels_[index].receiving(),
                    [&, index](const auto& value) { are_open = take(order, index, value); });
      }
      return selector;
    };
    while (are_open) {
      co_await actor.insist([&] { return filled().wait(); }, [&] { return filled().waiting(); });
      co_await actor.step();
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
  Async<> run_leg(Actor& actor, std::size_t runner) {
    const std::size_t runners = hands_.size();
    for (std::size_t due = runner; due < laps_ * runners; due += runners) {
      if (due > 0) {
        const std::optional<std::size_t> baton = co_await receive(actor, hands_[runner]);
        require(baton == due, "the wrong baton arrived");
      }
      require(passes_++ == due, "two runners held the baton");
      co_await actor.step();
      if (due + 1 == laps_ * runners) co_return;
      Channel<std::size_t>& next = hands_[(runner + 1) % runners];
      co_await actor.insist([&] { return next.send(due + 1); },
                            [&] { return next.sending(due + 1); });
    }
  }

  const std::size_t laps_;
  std::deque<Channel<std::size_t>> hands_;
  std::size_t passes_ = 0;  // the holder's
};

}  // namespace

std::vector<Kind> channel_scenarios() { return {kind<Market>("market"), kind<Relay>("relay")}; }

}  // namespace sinew::stress
