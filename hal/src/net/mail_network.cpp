// Each connection is a task that reads it: the port's for a call that comes in, and for one that
// goes out the task that dialled. `mutex_` guards the roll and the joins, and nothing waits under
// it. A link leaves the roll before it is destroyed.
#include <algorithm>
#include <set>
#include <sinew/scope.hpp>
#include <sinew/serve/mail.hpp>
#include <sinew/sleep.hpp>

#include <sinew/hal/text.hpp>
#include "serve/dial.hpp"
#include "serve/limits.hpp"
#include "serve/mail_memory.hpp"
#include "serve/roll.hpp"

namespace sinew::serve {
namespace {

using namespace std::chrono_literals;
using Kind = Introduction::Kind;

constexpr int kPortsToTry = 5;
/// Lets one lost packet be sent again.
constexpr Duration kLongestDial = 2s;
/// Robots that are started together find each other at once, and one that is off costs little.
constexpr Duration kFirstPause = 10ms;
constexpr Duration kLongestPause = 1s;
/// For the last mail after Ctrl-C, which is enough where there is a connection.
constexpr Duration kHastyFarewell = 500ms;
/// Far less than a hal::Feed keeps, so that the readers of a burst's arrivals miss none.
constexpr unsigned kFramesPerTurn = 64;
/// Each is made once to a program. More would only bury the first.
constexpr std::size_t kMostRemarks = 32;

Listener listen(const Site& site, const MailOptions& options) {
  for (int step = 0;; ++step) {
    const int port = options.port + step;
    try {
      return site.listen(static_cast<std::uint16_t>(port));
    } catch (const std::system_error& error) {
      const bool has_next = options.or_next_port && step + 1 < kPortsToTry && port < UINT16_MAX;
      if (!has_next || error.code() != std::errc::address_in_use) throw;
    }
  }
}

class Network final : public script::MailNetwork {
 public:
  Network(Scheduler& scheduler, hal::Mailbox& mailbox, const NetworkOptions& network,
          const MailOptions& options)
      : mailbox_(mailbox),
        policy_{options.allow_remote},
        site_(scheduler, network),
        memory_(site_, options.memory_file),
        callers_(scheduler, {.name = "mail calls", .priority = kDefaultPriority}, [this] {
          Scope scope;
          for (auto& errand : errands_) scope.go({.daemon = true}, std::move(errand));
        }) {
    Listener listener = listen(site_, options);
    own_ = listener.address();
    usual_port_ = options.port != 0 ? options.port : own_.port();
    const MailMemory::Facts facts = memory_.recall();
    mailbox_.set_hull(options.hull.value_or(facts.hull.value_or(mailbox_.hull())));
    port_.emplace(site_, std::move(listener),
                  Port::Service{"mailbox", kMostRobots, kDefaultPriority,
                                [this](Socket socket) { answer(std::move(socket)); }});
    if (!facts.joined.host.empty()) connect(facts.joined.host, facts.joined.port);
  }

  // To close a socket that has unread bytes would discard those that are not yet sent. So each
  // robot is given the end of the stream, and closes first.
  ~Network() override {
    try {
      with_timeout(std::uncaught_exceptions() > 0 ? kHastyFarewell : Roll::kPatience, [this] {
        await([this] { return !roll_.has_waiting_mail(); });
        await([this] {
          closing_ = true;
          for (Link* const link : roll_.links()) link->end_output();
          return !connected_;
        });
      });
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): it lasts, and nothing more waits
    }
    const std::lock_guard lock(mutex_);
    if (roll_.has_waiting_mail()) remark("the last mail was dropped: no connection came in time");
  }

  [[nodiscard]] const Address& address() const noexcept { return own_; }

  void connect(const std::string& host, std::optional<std::uint16_t> port) override {
    if (host.empty() || host.size() > kNameLimit || std::ranges::any_of(host, [](char byte) {
          return byte == ' ' || hal::is_control_character(byte);
        })) {
      throw std::invalid_argument('"' + host.substr(0, kNameLimit) + "\" is no host's name");
    }
    const Target target{host, port.value_or(usual_port_)};
    const std::lock_guard lock(mutex_);
    if (!joins_.contains(target) && joins_.size() == kMostRobots) {
      throw std::length_error("a mailbox can join " + std::to_string(kMostRobots) + " robots");
    }
    memory_.remember({mailbox_.hull(), target});
    const auto [join, is_new] = joins_.emplace(target, false);
    if (!join->second) roll_.expect(target.to_string());
    if (is_new) errands_.try_send([this, target] { stay_joined(target); });
  }

  void send(const hal::Mail& mail) override {
    if (mail.text.size() > kMailLimit) {
      throw std::length_error("a message may have " + std::to_string(kMailLimit) + " bytes");
    }
    const std::lock_guard lock(mutex_);
    roll_.post(mail);
  }

  void set_hull(int hull) override {
    const std::lock_guard lock(mutex_);
    memory_.remember({hull, memory_.recall().joined});
    if (hull == mailbox_.hull()) return;
    mailbox_.set_hull(hull);
    roll_.announce([&](Link& link) { link.send(to_frame({Kind::other, seen_as_[&link], hull})); });
  }

  bool connected() override {
    const std::lock_guard lock(mutex_);
    return connected_;
  }

  bool has_usual_port() override { return own_.port() == usual_port_; }
  std::string own_host() override { return public_host(own_); }
  std::string joined_host() override { return memory_.recall().joined.host; }

  void restore() noexcept override {
    const std::lock_guard lock(mutex_);
    remarks_.clear();
  }

 private:
  /// A link, with its place in the network's books.
  struct Line {
    Line(Network& owner, Socket socket, const Address& far_end)
        : network(owner),
          peer(far_end),
          seen_as(unmapped(socket.local_address()).host(), owner.own_.port()),
          link(owner.site_.link(std::move(socket), kData.size() + kMailLimit)) {}
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line() {
      const std::lock_guard lock(network.mutex_);
      network.roll_.forget(link);
      network.seen_as_.erase(&link);
      network.note_change();
    }

    Network& network;
    const Address peer;
    const Address seen_as;
    Link link;
    unsigned frames = 0;
    bool answered = false;
  };

  void answer(Socket socket) {
    const Address peer = unmapped(socket.peer_address());
    Line line(*this, std::move(socket), peer);
    listen_to_the_end(line);
  }

  /// Lasts as long as the connection. Only a robot that answers as one is sent more than a
  /// greeting.
  void call(const Address& address, const std::function<void()>& answered) {
    policy_.check(address);
    std::optional<Socket> socket = with_timeout(kLongestDial, [&] { return dial(own_, address); });
    if (!socket) throw std::runtime_error("it does not answer");
    Line line(*this, std::move(*socket), address);
    const int hull = mailbox_.hull();
    line.link.send(to_frame({Kind::caller, own_, hull}));
    with_timeout(site_.silence, [&] {
      while (!line.answered && hear_next(line)) continue;
    });
    if (!line.answered) throw std::runtime_error("it does not answer as a mailbox");
    {
      const std::lock_guard lock(mutex_);
      const int present = mailbox_.hull();
      if (present != hull) line.link.send(to_frame({Kind::other, line.seen_as, present}));
      answered();
      note_change();
    }
    listen_to_the_end(line);
  }

  void listen_to_the_end(Line& line) {
    while (hear_next(line)) continue;
    {
      const std::lock_guard lock(mutex_);
      roll_.forget(line.link);  // so that new mail waits for the next connection
    }
    line.link.finish();
  }

  /// Gives false at the connection's end.
  bool hear_next(Line& line) {
    if (++line.frames % kFramesPerTurn == 0) yield();
    std::optional<std::string_view> frame = line.link.receive();
    if (!frame) return false;
    std::unique_lock lock(mutex_);
    if (hal::take_prefix(*frame, kData)) {
      const int hull = roll_.hull_behind(line.link);
      lock.unlock();
      if (mailbox_.deliver({hull, std::string(*frame)})) return true;
      lock.lock();
      remark("the mailbox is full, so new mail is not kept for receive()");
    } else if (const auto robot = parse_introduction(*frame, line.peer)) {
      meet(*robot, line);
    }
    return true;
  }

  /// Tries until the robot is there, and again whenever it is lost, while this is the latest join.
  void stay_joined(const Target& target) {
    const auto is_wanted = [&] {
      if (joins_[target]) roll_.settle(target.to_string());
      joins_[target] = false;
      if (roll_.expects(target.to_string()) || memory_.recall().joined == target) return true;
      joins_.erase(target);
      return false;
    };
    retry(is_wanted, target.to_string(), [&](const std::function<void()>& answered) {
      const auto joined = [&] {
        joins_[target] = true;
        roll_.settle(target.to_string());
        answered();
      };
      const Address address = policy_.resolve(target.host, target.port);
      if (!leads_to(address, own_)) return call(address, joined);
      {
        const std::lock_guard lock(mutex_);
        joined();
        note_change();
      }
      sleep_until(TimePoint::max());  // a robot that joins itself leads the others
    });
  }

  /// Calls a robot that has mail waiting. Any peer can name one, so the rules for callers apply.
  void reach(const Address& address) {
    retry([&] { return roll_.keep_dialling(address); }, address.to_string(),
          [&](const std::function<void()>& answered) {
            if (!site_.access.admits(address)) throw Refusal("that address is not allowed");
            call(address, answered);
          });
  }

  /// `is_wanted` is called under the mutex, as is the function that `attempt` is given.
  void retry(const std::function<bool()>& is_wanted, const std::string& whom,
             const std::function<void(const std::function<void()>& answered)>& attempt) {
    for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
      {
        const std::lock_guard lock(mutex_);
        const bool wanted = !closing_ && is_wanted();
        note_change();
        if (!wanted) return;
      }
      try {
        attempt([&] { pause = kFirstPause; });
      } catch (const std::runtime_error& error) {
        const std::lock_guard lock(mutex_);
        const bool lasts =
            pause == kLongestPause || dynamic_cast<const Refusal*>(&error) != nullptr;
        if (lasts) remark("cannot reach " + whom + ": " + error.what());
      }
      sleep_for(pause);
    }
  }

  /// `is_so` is called under the mutex.
  void await(const std::function<bool()>& is_so) {
    for (std::unique_lock lock(mutex_); !is_so(); lock.lock()) {
      lock.unlock();
      changed_.recv();
    }
  }

  // These three need the mutex.

  void meet(const Introduction& robot, Line& line) {
    if (leads_to(robot.address, own_)) return;
    seen_as_[&line.link] = line.seen_as;
    roll_.meet(robot, line.link);
    if (robot.kind == Kind::caller) line.link.send(to_frame({Kind::callee, {}, mailbox_.hull()}));
    line.answered |= robot.kind == Kind::callee;
    note_change();
  }

  void note_change() {
    const bool connected = !roll_.links().empty();
    if (std::exchange(connected_, connected) != connected) connections().publish(connected);
    changed_.try_send(true);
  }

  void remark(const std::string& line) {
    if (remarks_.size() == kMostRemarks || !remarks_.insert(line).second) return;
    site_.log(line);
    notices().publish(line);
  }

  hal::Mailbox& mailbox_;
  const CallPolicy policy_;
  Site site_;
  MailMemory memory_;
  Address own_;
  std::uint16_t usual_port_ = 0;
  Channel<std::function<void()>> errands_{kUnbounded};
  Channel<bool> changed_{1};

  std::mutex mutex_;
  Roll roll_{{.dial = [this](const Address& to) { errands_.try_send([this, to] { reach(to); }); },
              .remark = [this](const std::string& line) { remark(line); }}};
  std::map<const Link*, Address> seen_as_;  // this mailbox's address, as each peer knows it
  std::map<Target, bool> joins_;            // each has a task; true while it is connected
  std::set<std::string> remarks_;
  bool connected_ = false;
  bool closing_ = false;

  Background callers_;
  std::optional<Port> port_;
};

}  // namespace

Address attach_mail_network(Scheduler& scheduler, hal::Robot& robot, const NetworkOptions& network,
                            const MailOptions& options) {
  auto device = std::make_unique<Network>(scheduler, robot.mailbox(), network, options);
  const Address address = device->address();
  robot.attach(std::move(device));
  return address;
}

}  // namespace sinew::serve
