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

#include "serve/link.hpp"
#include "serve/mail_protocol.hpp"

namespace sinew::serve {

class Roll {
 public:
  /// How long mail waits for a connection. It outlasts a restart of the other robot's program,
  /// and an older command is more likely to harm than to help.
  static constexpr Duration kPatience = std::chrono::seconds(5);

  struct Owner {
    /// Must start to call that robot, and go on until keep_dialling() gives false.
    std::function<void(const Address&)> dial;
    std::function<void(const std::string&)> remark;
  };

  explicit Roll(Owner owner) noexcept : owner_(std::move(owner)) {}

  void post(const hal::Mail& mail);

  /// Takes note of what has come over `link`. A caller is told of the others, and they of it.
  void meet(const Introduction& robot, Link& link);
  void forget(const Link& link);
  /// Has `tell` speak to each robot that has a link, and dials the rest.
  void announce(const std::function<void(Link&)>& tell);

  /// Holds mail until that join is settled, or for kPatience.
  void expect(const std::string& join);
  void settle(const std::string& join);
  [[nodiscard]] bool expects(const std::string& join);

  [[nodiscard]] bool keep_dialling(const Address& address);
  /// -1 if the link's robot has not introduced itself.
  [[nodiscard]] int hull_behind(const Link& link) const;
  [[nodiscard]] bool has_waiting_mail() const;
  [[nodiscard]] std::vector<Link*> links() const;

 private:
  struct Letter {
    int hull;
    std::string frame;
    TimePoint stale;
    bool routed = false;  // a held one has had a recipient

    [[nodiscard]] bool is_mail() const noexcept { return frame.starts_with(kData); }
    [[nodiscard]] std::size_t weight() const noexcept { return sizeof(Letter) + frame.size(); }
  };

  struct Robot {
    Address address;
    int hull;
    std::vector<Link*> links{};
    std::deque<Letter> waiting{};
    bool dialling = false;
  };

  Robot* find(const Address& address);
  Robot* enrol(const Introduction& introduction);
  void route(Robot& robot, const Letter& letter);
  void keep(std::deque<Letter>& queue, const Letter& letter);
  Letter take_oldest(std::deque<Letter>& queue);
  void expire();
  void tell_of_loss(const Letter& letter, std::string_view cause) const;

  const Owner owner_;
  std::list<Robot> robots_;
  std::map<std::string, TimePoint> expected_;
  std::deque<Letter> held_;
  std::size_t kept_bytes_ = 0;  // of the held and the waiting
};

}  // namespace sinew::serve
