// The robots that a mailbox knows, and the mail that waits for them. It makes no connection itself,
// never waits, and is used under its owner's mutex.
//
// - A robot's frames go over the first of its links, for as long as that lasts. So they keep their
//   order even if both sides have dialled.
// - Frames wait only for a robot that has no link, and then it is being dialled.
// - While a join is expected, all mail is also held. A robot that becomes known meanwhile gets its
//   share of that before anything newer.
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
  /// How long mail waits for a connection. It outlasts a restart of the other robot's program,
  /// and an older command is more likely to harm than to help.
  static constexpr Duration kMailTimeout = std::chrono::seconds(5);

  struct Callbacks {
    /// Must start to call that robot, and go on until keep_connecting() gives false.
    std::function<void(const Address&)> connect;
    std::function<void(const std::string&)> warn;
  };

  explicit PeerTable(Callbacks callbacks) noexcept : callbacks_(std::move(callbacks)) {}

  void post(const Mail& mail);

  /// Takes note of what has come over `connection`. A caller is told of the others, and they of it.
  void on_introduction(const Introduction& peer, FramedConnection& connection);
  void remove_connection(const FramedConnection& connection);
  /// Has `send_to` speak to each robot that has a link, and dials the rest.
  void announce(const std::function<void(FramedConnection&)>& send_to);

  /// Holds mail until that join is settled, or for kMailTimeout.
  void expect_join(const std::string& join);
  void resolve_join(const std::string& join);
  [[nodiscard]] bool expects_join(const std::string& join);

  [[nodiscard]] bool keep_connecting(const Address& address);
  /// -1 if the link's robot has not introduced itself.
  [[nodiscard]] int hull_of(const FramedConnection& connection) const;
  [[nodiscard]] bool has_waiting_mail() const;
  [[nodiscard]] std::vector<FramedConnection*> connections() const;

 private:
  struct QueuedFrame {
    int hull;
    std::string frame;
    TimePoint expiry;
    bool routed = false;  // a held one has had a recipient

    [[nodiscard]] bool is_mail() const noexcept { return frame.starts_with(kMailPrefix); }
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
  Peer* add_peer(const Introduction& introduction);
  void route(Peer& peer, const QueuedFrame& queued);
  void enqueue(std::deque<QueuedFrame>& queue, const QueuedFrame& queued);
  QueuedFrame take_oldest(std::deque<QueuedFrame>& queue);
  void expire();
  void report_loss(const QueuedFrame& queued, std::string_view cause) const;

  const Callbacks callbacks_;
  std::list<Peer> peers_;
  std::map<std::string, TimePoint> pending_joins_;
  std::deque<QueuedFrame> held_;
  std::size_t queued_bytes_ = 0;  // of the held and the waiting
};

}  // namespace sinew::hal::net
