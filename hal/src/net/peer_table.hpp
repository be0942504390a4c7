// The peer table: the other robots that a mailbox knows, their connections, and the mail that is
// queued for them. It opens no connection itself, never waits, and is used under its owner's mutex.
// A pending join is a MailNetwork::connect() that has not been answered yet.
//
// - A peer's frames go over the first of its connections for as long as that lasts. So they stay in
//   order even if both sides have connected to each other.
// - Frames are queued only for a peer that has no connection, and the owner is then connecting to
//   it.
// - While a join is pending, a copy of all mail is also held, since the join may reveal more
//   recipients. A peer that becomes known meanwhile gets its held mail before anything newer.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <sinew/hal/mailbox.hpp>
#include <sinew/hal/net/framed_connection.hpp>

#include "net/mail_protocol.hpp"

namespace sinew::hal::net {

class PeerTable {
 public:
  /// How long mail waits for a connection. It outlasts a restart of the other robot's program, and
  /// a command older than this is more likely to harm than to help.
  static constexpr Duration kMailTimeout = std::chrono::seconds(5);

  struct Callbacks {
    /// Must start connecting to that peer, and keep trying until keep_connecting() returns false.
    std::function<void(const Address&)> connect;
    /// Reports dropped mail and ignored peers to the user.
    std::function<void(const std::string&)> warn;
  };

  explicit PeerTable(Callbacks callbacks) noexcept : callbacks_(std::move(callbacks)) {}

  /// Sends or queues a message for each peer that it is addressed to.
  void post(const Mail& mail);

  /// Records an introduction that arrived over `connection`, and sends the mail that was queued for
  /// that peer. A peer that has just connected is told of the others, and they of it.
  void on_introduction(const Introduction& peer, FramedConnection& connection);
  void remove_connection(const FramedConnection& connection);
  /// Calls `send_to` with a connection to each peer that has one, and connects to the rest.
  void announce(const std::function<void(FramedConnection&)>& send_to);

  /// Marks a join as pending, until resolve_join() or for kMailTimeout. `join` is any name for it.
  void expect_join(const std::string& join);
  void resolve_join(const std::string& join);
  [[nodiscard]] bool expects_join(const std::string& join);

  /// Whether frames are still queued for that peer. After false, a later frame starts a new
  /// attempt.
  [[nodiscard]] bool keep_connecting(const Address& address);
  /// The hull number of the peer on that connection, or -1 if it has not introduced itself.
  [[nodiscard]] int hull_of(const FramedConnection& connection) const;
  [[nodiscard]] bool has_waiting_mail() const;
  [[nodiscard]] std::vector<FramedConnection*> connections() const;

 private:
  struct QueuedFrame {
    int hull;  // of the recipient, or -1 for everyone
    std::string frame;
    TimePoint expiry;
    bool routed = false;  // for held mail: some peer has got it, so its expiry is no loss

    [[nodiscard]] bool is_mail() const noexcept { return frame.starts_with(kMailPrefix); }
    /// About how much memory it takes.
    [[nodiscard]] std::size_t weight() const noexcept { return sizeof(QueuedFrame) + frame.size(); }
  };

  struct Peer {
    Address address;
    int hull;
    std::vector<FramedConnection*> connections{};
    std::deque<QueuedFrame> waiting{};
    bool connecting = false;
  };

  Peer* find(const Address& address);
  /// Makes room by forgetting an idle peer if need be. Null if the table is full of active ones.
  Peer* add_peer(const Introduction& introduction);
  /// Sends the frame if the peer has a connection, and otherwise queues it.
  void route(Peer& peer, const QueuedFrame& queued);
  void enqueue(std::deque<QueuedFrame>& queue, const QueuedFrame& queued);
  QueuedFrame take_oldest(std::deque<QueuedFrame>& queue);
  /// Drops the joins and the frames that have timed out.
  void expire();
  void report_loss(const QueuedFrame& queued, std::string_view cause) const;

  const Callbacks callbacks_;
  std::list<Peer> peers_;
  /// When each pending join times out.
  std::map<std::string, TimePoint> pending_joins_;
  /// The mail that is held for pending joins.
  std::deque<QueuedFrame> held_;
  /// The weight of `held_` and of every peer's queue.
  std::size_t queued_bytes_ = 0;
};

}  // namespace sinew::hal::net
