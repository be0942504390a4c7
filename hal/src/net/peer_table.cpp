// Routes mail to peers, queues it while they are unreachable, and reports what expires. The
// invariants are in peer_table.hpp.
#include "net/peer_table.hpp"

#include <algorithm>
#include <sinew/hal/net/limits.hpp>

namespace sinew::hal::net {
namespace {

using Kind = Introduction::Kind;

constexpr int kEveryone = -1;

bool is_for(int addressee, int hull) { return addressee == kEveryone || addressee == hull; }

bool contains(const std::vector<FramedConnection*>& connections,
              const FramedConnection& connection) {
  return std::ranges::find(connections, &connection) != connections.end();
}

}  // namespace

void PeerTable::post(const Mail& mail) {
  QueuedFrame queued{mail.hull, std::string(kMailPrefix) + mail.text, now() + kMailTimeout};
  for (Peer& peer : peers_) {
    if (!is_for(mail.hull, peer.hull)) continue;
    route(peer, queued);
    queued.routed = true;
  }
  if (!pending_joins_.empty()) {
    enqueue(held_, queued);
  } else if (!queued.routed) {
    report_loss(queued, "no such robot is known");
  }
}

void PeerTable::on_introduction(const Introduction& peer, FramedConnection& connection) {
  expire();
  Peer* known = find(peer.address);
  // What a connected peer has said of itself outranks what a third robot remembers of it.
  if (peer.kind == Kind::other && known != nullptr && !known->connections.empty() &&
      !contains(known->connections, connection)) {
    return;
  }
  if (peer.kind == Kind::caller) {
    const bool is_new = known == nullptr || known->hull != peer.hull;
    const std::string news = to_frame({Kind::other, peer.address, peer.hull});
    for (Peer& other : peers_) {
      if (&other == known) continue;
      if (is_new) route(other, {other.hull, news, now() + kMailTimeout});
      connection.send(to_frame({Kind::other, other.address, other.hull}));
    }
  }
  if (known == nullptr && (known = add_peer(peer)) == nullptr) return;
  const bool has_new_hull = std::exchange(known->hull, peer.hull) != peer.hull;
  if (peer.kind != Kind::other && !contains(known->connections, connection))
    known->connections.push_back(&connection);
  if (known->connections.empty()) return;
  while (!known->waiting.empty()) {
    const QueuedFrame queued = take_oldest(known->waiting);
    if (has_new_hull && !is_for(queued.hull, peer.hull)) {
      report_loss(queued, "the robot has another number now");
    } else {
      route(*known, queued);
    }
  }
}

void PeerTable::remove_connection(const FramedConnection& connection) {
  for (Peer& peer : peers_) std::erase(peer.connections, &connection);
}

// A new connection starts with this robot's hull number, so queuing any frame is enough to announce
// it.
void PeerTable::announce(const std::function<void(FramedConnection&)>& send_to) {
  for (Peer& peer : peers_) {
    if (peer.connections.empty()) {
      route(peer, {kEveryone, "keepalive", now() + kMailTimeout});
    } else {
      send_to(*peer.connections.front());
    }
  }
}

void PeerTable::expect_join(const std::string& join) {
  pending_joins_[join] = now() + kMailTimeout;
}

void PeerTable::resolve_join(const std::string& join) {
  pending_joins_.erase(join);
  expire();
}

bool PeerTable::expects_join(const std::string& join) {
  expire();
  return pending_joins_.contains(join);
}

bool PeerTable::keep_connecting(const Address& address) {
  expire();
  Peer* const peer = find(address);
  return peer != nullptr && (peer->connecting = !peer->waiting.empty());
}

int PeerTable::hull_of(const FramedConnection& connection) const {
  const auto peer = std::ranges::find_if(
      peers_, [&](const Peer& one) { return contains(one.connections, connection); });
  return peer != peers_.end() ? peer->hull : -1;
}

bool PeerTable::has_waiting_mail() const {
  return !held_.empty() || std::ranges::any_of(peers_, [](const Peer& peer) {
    return std::ranges::any_of(peer.waiting, &QueuedFrame::is_mail);
  });
}

std::vector<FramedConnection*> PeerTable::connections() const {
  std::vector<FramedConnection*> all;
  for (const Peer& peer : peers_)
    all.insert(all.end(), peer.connections.begin(), peer.connections.end());
  return all;
}

PeerTable::Peer* PeerTable::find(const Address& address) {
  const auto peer = std::ranges::find(peers_, address, &Peer::address);
  return peer != peers_.end() ? &*peer : nullptr;
}

PeerTable::Peer* PeerTable::add_peer(const Introduction& introduction) {
  if (peers_.size() == kMostRobots) {
    const auto idle = std::ranges::find_if(
        peers_, [](const Peer& peer) { return peer.connections.empty() && !peer.connecting; });
    if (idle == peers_.end()) {
      callbacks_.warn("a robot was ignored, as " + std::to_string(kMostRobots) + " are known");
      return nullptr;
    }
    peers_.erase(idle);
  }
  Peer& peer = peers_.emplace_back(Peer{introduction.address, introduction.hull});
  for (QueuedFrame& queued : held_) {
    if (!is_for(queued.hull, peer.hull)) continue;
    route(peer, queued);
    queued.routed = true;
  }
  return &peer;
}

void PeerTable::route(Peer& peer, const QueuedFrame& queued) {
  if (peer.connections.empty()) {
    enqueue(peer.waiting, queued);
    if (!std::exchange(peer.connecting, true)) callbacks_.connect(peer.address);
  } else if (peer.connections.front()->has_room()) {
    peer.connections.front()->send(queued.frame);
  } else {
    report_loss(queued, "it was sent faster than the network takes it");
  }
}

void PeerTable::enqueue(std::deque<QueuedFrame>& queue, const QueuedFrame& queued) {
  // The peers' queues may go to twice the limit, since held mail is also copied to its recipient.
  if (queued_bytes_ >= (&queue == &held_ ? 1 : 2) * kBacklogLimit) {
    return report_loss(queued, "too much is waiting for a connection");
  }
  queue.push_back(queued);
  queued_bytes_ += queued.weight();
}

PeerTable::QueuedFrame PeerTable::take_oldest(std::deque<QueuedFrame>& queue) {
  queued_bytes_ -= queue.front().weight();
  QueuedFrame queued = std::move(queue.front());
  queue.pop_front();
  return queued;
}

void PeerTable::expire() {
  const TimePoint present = now();
  const auto has_stale = [present](const std::deque<QueuedFrame>& queue) {
    return !queue.empty() && queue.front().expiry <= present;
  };
  std::erase_if(pending_joins_, [present](const auto& join) { return join.second <= present; });
  while (pending_joins_.empty() ? !held_.empty() : has_stale(held_)) {
    const QueuedFrame queued = take_oldest(held_);
    if (!queued.routed) report_loss(queued, "no such robot is known");
  }
  for (Peer& peer : peers_) {
    while (has_stale(peer.waiting)) {
      report_loss(take_oldest(peer.waiting), peer.address.to_string() + " cannot be reached");
    }
  }
}

void PeerTable::report_loss(const QueuedFrame& queued, std::string_view cause) const {
  if (!queued.is_mail()) return;
  const std::string whom =
      queued.hull == kEveryone ? "any robot" : "robot " + std::to_string(queued.hull);
  callbacks_.warn("mail for " + whom + " was dropped: " + std::string(cause));
}

}  // namespace sinew::hal::net
