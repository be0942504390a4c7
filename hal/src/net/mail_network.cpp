// The MailNetwork over TCP. It listens for other robots, connects to those that the program joins
// or has mail for, and passes their frames to the peer table and the Mailbox.
//
// Each connection has a task that reads it: the TcpServer's for an incoming one, and for an
// outgoing one the task that connected. `mutex_` guards the peer table and the fields after it, and
// nothing waits while holding it. A connection is removed from the peer table before it is
// destroyed.
#include <algorithm>
#include <set>
#include <sinew/hal/mail_network.hpp>
#include <sinew/hal/net/limits.hpp>
#include <sinew/hal/text.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>

#include "net/mail_settings.hpp"
#include "net/outgoing.hpp"
#include "net/peer_table.hpp"

namespace sinew::hal::net {
namespace {

using namespace std::chrono_literals;
using Kind = Introduction::Kind;

/// The configured port and the four after it, as in TRIK's runtime.
constexpr int kPortsToTry = 5;
/// Long enough for TCP to retransmit one lost SYN.
constexpr Duration kConnectTimeout = 2s;
/// The pause between attempts to connect doubles from the first to the longest. Robots that are
/// started together then find each other at once, and one that is switched off costs little.
constexpr Duration kFirstPause = 10ms;
constexpr Duration kLongestPause = 1s;
/// How long the destructor waits to deliver mail during unwinding, as after Ctrl-C. It is enough
/// where there already is a connection.
constexpr Duration kUnwindFlushTimeout = 500ms;
/// A reader yields after this many frames. That is far fewer than a Feed keeps, so subscribers to
/// the mailbox's arrivals miss nothing of a burst.
constexpr unsigned kFramesPerTurn = 64;
/// Each distinct warning is given once to a program. More than this would only bury the first.
constexpr std::size_t kMostWarnings = 32;

Listener listen(const NetworkContext& context, const MailOptions& options) {
  for (int step = 0;; ++step) {
    const int port = options.port + step;
    try {
      return context.listen(static_cast<std::uint16_t>(port));
    } catch (const std::system_error& error) {
      const bool has_next = options.or_next_port && step + 1 < kPortsToTry && port < UINT16_MAX;
      if (!has_next || error.code() != std::errc::address_in_use) throw;
    }
  }
}

class TcpMailNetwork final : public MailNetwork {
 public:
  TcpMailNetwork(Scheduler& scheduler, Mailbox& mailbox, const NetworkOptions& network,
                 const MailOptions& options)
      : mailbox_(mailbox),
        policy_{options.allow_remote},
        context_(scheduler, network),
        settings_(context_, options.memory_file),
        connectors_(scheduler, {.name = "mail calls", .priority = kDefaultPriority}, [this] {
          Scope scope;
          for (auto& job : connect_jobs_) scope.go({.daemon = true}, std::move(job));
        }) {
    Listener listener = listen(context_, options);
    own_ = listener.address();
    usual_port_ = options.port != 0 ? options.port : own_.port();
    const MailSettingsFile::Values values = settings_.get();
    mailbox_.set_hull(options.hull.value_or(values.hull.value_or(mailbox_.hull())));
    port_.emplace(context_, std::move(listener),
                  TcpServer::Service{"mailbox", kMostRobots, kDefaultPriority,
                                     [this](Socket socket) { serve_incoming(std::move(socket)); }});
    if (!values.joined.host.empty()) connect(values.joined.host, values.joined.port);
  }

  // Closing a socket that has unread input would discard its unsent output. So this only ends each
  // stream, and waits for the peers to close first.
  ~TcpMailNetwork() override {
    try {
      with_timeout(std::uncaught_exceptions() > 0 ? kUnwindFlushTimeout : PeerTable::kMailTimeout,
                   [this] {
                     await([this] { return !peers_.has_waiting_mail(); });
                     await([this] {
                       closing_ = true;
                       for (FramedConnection* const connection : peers_.connections())
                         connection->end_output();
                       return !connected_;
                     });
                   });
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the caller stays cancelled
    }
    const std::lock_guard lock(mutex_);
    if (peers_.has_waiting_mail()) warn("the last mail was dropped: no connection came in time");
  }

  [[nodiscard]] const Address& address() const noexcept { return own_; }

  void connect(const std::string& host, std::optional<std::uint16_t> port) override {
    if (host.empty() || host.size() > kNameLimit || std::ranges::any_of(host, [](char byte) {
          return byte == ' ' || is_control_character(byte);
        })) {
      throw std::invalid_argument('"' + host.substr(0, kNameLimit) + "\" is no host's name");
    }
    const JoinTarget target{host, port.value_or(usual_port_)};
    const std::lock_guard lock(mutex_);
    if (!joins_.contains(target) && joins_.size() == kMostRobots) {
      throw std::length_error("a mailbox can join " + std::to_string(kMostRobots) + " robots");
    }
    settings_.set({mailbox_.hull(), target});
    const auto [join, is_new] = joins_.emplace(target, false);
    if (!join->second) peers_.expect_join(target.to_string());
    if (is_new) connect_jobs_.try_send([this, target] { stay_joined(target); });
  }

  void send(const Mail& mail) override {
    if (mail.text.size() > kMailLimit) {
      throw std::length_error("a message may have " + std::to_string(kMailLimit) + " bytes");
    }
    const std::lock_guard lock(mutex_);
    peers_.post(mail);
  }

  void set_hull(int hull) override {
    const std::lock_guard lock(mutex_);
    settings_.set({hull, settings_.get().joined});
    if (hull == mailbox_.hull()) return;
    mailbox_.set_hull(hull);
    peers_.announce([&](FramedConnection& connection) {
      connection.send(to_frame({Kind::other, seen_as_[&connection], hull}));
    });
  }

  bool connected() override {
    const std::lock_guard lock(mutex_);
    return connected_;
  }

  bool has_usual_port() override { return own_.port() == usual_port_; }
  std::string own_host() override { return public_host(own_); }
  std::string joined_host() override { return settings_.get().joined.host; }

  void restore() noexcept override {
    const std::lock_guard lock(mutex_);
    warnings_.clear();
  }

 private:
  /// A connection to another robot. Its destructor removes it from the network's tables.
  struct PeerConnection {
    PeerConnection(TcpMailNetwork& owner, Socket socket, const Address& far_end)
        : network(owner),
          address(far_end),
          seen_as(unmapped(socket.local_address()).host(), owner.own_.port()),
          connection(
              owner.context_.connection(std::move(socket), kMailPrefix.size() + kMailLimit)) {}
    ~PeerConnection() {
      const std::lock_guard lock(network.mutex_);
      network.peers_.remove_connection(connection);
      network.seen_as_.erase(&connection);
      network.note_change();
    }

    TcpMailNetwork& network;
    const Address address;
    /// This mailbox's address, as that peer sees it.
    const Address seen_as;
    FramedConnection connection;
    unsigned frames = 0;
    /// Whether the peer has replied to this robot's "register".
    bool answered = false;
  };

  void serve_incoming(Socket socket) {
    const Address address = unmapped(socket.peer_address());
    PeerConnection peer(*this, std::move(socket), address);
    read_until_closed(peer);
  }

  /// Connects to a robot, and returns when the connection ends. The peer is sent nothing but
  /// "register" until it has answered as a mailbox. `answered` is then called, under the mutex.
  void serve_outgoing(const Address& address, const std::function<void()>& answered) {
    policy_.check(address);
    std::optional<Socket> socket =
        with_timeout(kConnectTimeout, [&] { return connect_from(own_, address); });
    if (!socket) throw std::runtime_error("it does not answer");
    PeerConnection peer(*this, std::move(*socket), address);
    const int hull = mailbox_.hull();
    peer.connection.send(to_frame({Kind::caller, own_, hull}));
    with_timeout(context_.idle_timeout, [&] {
      while (!peer.answered && read_frame(peer)) continue;
    });
    if (!peer.answered) throw std::runtime_error("it does not answer as a mailbox");
    {
      const std::lock_guard lock(mutex_);
      const int present = mailbox_.hull();
      if (present != hull) peer.connection.send(to_frame({Kind::other, peer.seen_as, present}));
      answered();
      note_change();
    }
    read_until_closed(peer);
  }

  void read_until_closed(PeerConnection& peer) {
    while (read_frame(peer)) continue;
    {
      const std::lock_guard lock(mutex_);
      peers_.remove_connection(peer.connection);  // so that new mail waits for the next connection
    }
    peer.connection.finish();
  }

  /// Reads and handles one frame. Returns false at the end of the connection.
  bool read_frame(PeerConnection& peer) {
    if (++peer.frames % kFramesPerTurn == 0) yield();
    std::optional<std::string_view> frame = peer.connection.receive();
    if (!frame) return false;
    std::unique_lock lock(mutex_);
    if (take_prefix(*frame, kMailPrefix)) {
      const int hull = peers_.hull_of(peer.connection);
      lock.unlock();
      if (mailbox_.deliver({hull, std::string(*frame)})) return true;
      lock.lock();
      warn("the mailbox is full, so new mail is not kept for receive()");
    } else if (const auto robot = parse_introduction(*frame, peer.address)) {
      on_introduction(*robot, peer);
    }
    return true;
  }

  /// Connects to `target` until it answers. It reconnects after each loss, for as long as this is
  /// the robot that was joined last.
  void stay_joined(const JoinTarget& target) {
    const auto is_wanted = [&] {
      if (joins_[target]) peers_.resolve_join(target.to_string());
      joins_[target] = false;
      if (peers_.expects_join(target.to_string()) || settings_.get().joined == target) return true;
      joins_.erase(target);
      return false;
    };
    retry(is_wanted, target.to_string(), [&](const std::function<void()>& answered) {
      const auto joined = [&] {
        joins_[target] = true;
        peers_.resolve_join(target.to_string());
        answered();
      };
      const Address address = policy_.resolve(target.host, target.port);
      if (!is_own_listener(address, own_)) return serve_outgoing(address, joined);
      {
        const std::lock_guard lock(mutex_);
        joined();
        note_change();
      }
      sleep_until(TimePoint::max());  // it has joined itself, and others will join it
    });
  }

  /// Connects to a peer that has mail queued. Any peer can introduce any address, so the allow list
  /// applies here as it does to incoming connections.
  void connect_for_mail(const Address& address) {
    retry([&] { return peers_.keep_connecting(address); }, address.to_string(),
          [&](const std::function<void()>& answered) {
            if (!context_.allow_list.allows(address))
              throw NotAllowed("that address is not allowed");
            serve_outgoing(address, answered);
          });
  }

  /// Repeats `attempt`, with exponential backoff, while `is_wanted`. That is called under the
  /// mutex, and `attempt` must hold the mutex when it calls `answered`, which resets the backoff.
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
            pause == kLongestPause || dynamic_cast<const NotAllowed*>(&error) != nullptr;
        if (lasts) warn("cannot reach " + whom + ": " + error.what());
      }
      sleep_for(pause);
    }
  }

  /// Waits until `condition`, which is called under the mutex, is true.
  void await(const std::function<bool()>& condition) {
    for (std::unique_lock lock(mutex_); !condition(); lock.lock()) {
      lock.unlock();
      changed_.recv();
    }
  }

  // The callers of the next three functions hold the mutex.

  void on_introduction(const Introduction& robot, PeerConnection& peer) {
    if (is_own_listener(robot.address, own_)) return;
    seen_as_[&peer.connection] = peer.seen_as;
    peers_.on_introduction(robot, peer.connection);
    if (robot.kind == Kind::caller)
      peer.connection.send(to_frame({Kind::callee, {}, mailbox_.hull()}));
    peer.answered |= robot.kind == Kind::callee;
    note_change();
  }

  void note_change() {
    const bool connected = !peers_.connections().empty();
    if (std::exchange(connected_, connected) != connected) connections().publish(connected);
    changed_.try_send(true);
  }

  void warn(const std::string& line) {
    if (warnings_.size() == kMostWarnings || !warnings_.insert(line).second) return;
    context_.log(line);
    notices().publish(line);
  }

  Mailbox& mailbox_;
  const ConnectPolicy policy_;
  NetworkContext context_;
  MailSettingsFile settings_;
  /// Where this mailbox listens.
  Address own_;
  /// The configured port, which is also the default for connect(). `own_` may have a later one.
  std::uint16_t usual_port_ = 0;
  /// `connectors_` starts a task for each of these.
  Channel<std::function<void()>> connect_jobs_{kUnbounded};
  /// Wakes await().
  Channel<bool> changed_{1};

  std::mutex mutex_;
  PeerTable peers_{{.connect =
                        [this](const Address& to) {
                          connect_jobs_.try_send([this, to] { connect_for_mail(to); });
                        },
                    .warn = [this](const std::string& line) { warn(line); }}};
  /// This mailbox's address, as the peer on each connection sees it.
  std::map<const FramedConnection*, Address>
      seen_as_;  // this mailbox's address, as each peer knows it
  /// The joins that have a task, and whether each is connected now.
  std::map<JoinTarget, bool> joins_;
  /// The warnings that the present program has had.
  std::set<std::string> warnings_;
  bool connected_ = false;
  bool closing_ = false;

  BackgroundTask connectors_;
  std::optional<TcpServer> port_;
};

}  // namespace
}  // namespace sinew::hal::net

sinew::Address sinew::hal::attach_mail_network(Scheduler& scheduler, Robot& robot,
                                               const NetworkOptions& network,
                                               const MailOptions& options) {
  auto device = std::make_unique<net::TcpMailNetwork>(scheduler, robot.mailbox(), network, options);
  const Address address = device->address();
  robot.attach(std::move(device));
  return address;
}
