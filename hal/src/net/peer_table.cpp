#include "serve/roll.hpp"

#include <algorithm>

#include "serve/limits.hpp"

namespace sinew::serve {
namespace {

using Kind = Introduction::Kind;

constexpr int kEveryone = -1;

bool is_for(int addressee, int hull) { return addressee == kEveryone || addressee == hull; }

template <class Links>
bool contains(const Links& links, const Link& link) {
  return std::ranges::find(links, &link) != links.end();
}

}  // namespace

void Roll::post(const hal::Mail& mail) {
  Letter letter{mail.hull, std::string(kData) + mail.text, now() + kPatience};
  for (Robot& robot : robots_) {
    if (!is_for(mail.hull, robot.hull)) continue;
    route(robot, letter);
    letter.routed = true;
  }
  if (!expected_.empty()) {
    keep(held_, letter);
  } else if (!letter.routed) {
    tell_of_loss(letter, "no such robot is known");
  }
}

void Roll::meet(const Introduction& robot, Link& link) {
  expire();
  Robot* known = find(robot.address);
  // What a robot says of itself counts for more than what others remember.
  if (robot.kind == Kind::other && known != nullptr && !known->links.empty() &&
      !contains(known->links, link)) {
    return;
  }
  if (robot.kind == Kind::caller) {
    const bool is_news = known == nullptr || known->hull != robot.hull;
    const std::string news = to_frame({Kind::other, robot.address, robot.hull});
    for (Robot& other : robots_) {
      if (&other == known) continue;
      if (is_news) route(other, {other.hull, news, now() + kPatience});
      link.send(to_frame({Kind::other, other.address, other.hull}));
    }
  }
  if (known == nullptr && (known = enrol(robot)) == nullptr) return;
  const bool has_new_hull = std::exchange(known->hull, robot.hull) != robot.hull;
  if (robot.kind != Kind::other && !contains(known->links, link)) known->links.push_back(&link);
  if (known->links.empty()) return;
  while (!known->waiting.empty()) {
    const Letter letter = take_oldest(known->waiting);
    if (has_new_hull && !is_for(letter.hull, robot.hull)) {
      tell_of_loss(letter, "the robot has another number now");
    } else {
      route(*known, letter);
    }
  }
}

void Roll::forget(const Link& link) {
  for (Robot& robot : robots_) std::erase(robot.links, &link);
}

// A call begins with this robot's hull number, so any frame will do to bring one about.
void Roll::announce(const std::function<void(Link&)>& tell) {
  for (Robot& robot : robots_) {
    if (robot.links.empty()) {
      route(robot, {kEveryone, "keepalive", now() + kPatience});
    } else {
      tell(*robot.links.front());
    }
  }
}

void Roll::expect(const std::string& join) { expected_[join] = now() + kPatience; }

void Roll::settle(const std::string& join) {
  expected_.erase(join);
  expire();
}

bool Roll::expects(const std::string& join) {
  expire();
  return expected_.contains(join);
}

bool Roll::keep_dialling(const Address& address) {
  expire();
  Robot* const robot = find(address);
  return robot != nullptr && (robot->dialling = !robot->waiting.empty());
}

int Roll::hull_behind(const Link& link) const {
  const auto robot =
      std::ranges::find_if(robots_, [&](const Robot& one) { return contains(one.links, link); });
  return robot != robots_.end() ? robot->hull : -1;
}

bool Roll::has_waiting_mail() const {
  return !held_.empty() || std::ranges::any_of(robots_, [](const Robot& robot) {
    return std::ranges::any_of(robot.waiting, &Letter::is_mail);
  });
}

std::vector<Link*> Roll::links() const {
  std::vector<Link*> all;
  for (const Robot& robot : robots_) all.insert(all.end(), robot.links.begin(), robot.links.end());
  return all;
}

Roll::Robot* Roll::find(const Address& address) {
  const auto robot = std::ranges::find(robots_, address, &Robot::address);
  return robot != robots_.end() ? &*robot : nullptr;
}

Roll::Robot* Roll::enrol(const Introduction& introduction) {
  if (robots_.size() == kMostRobots) {
    const auto idle = std::ranges::find_if(
        robots_, [](const Robot& robot) { return robot.links.empty() && !robot.dialling; });
    if (idle == robots_.end()) {
      owner_.remark("a robot was ignored, as " + std::to_string(kMostRobots) + " are known");
      return nullptr;
    }
    robots_.erase(idle);
  }
  Robot& robot = robots_.emplace_back(Robot{introduction.address, introduction.hull});
  for (Letter& letter : held_) {
    if (!is_for(letter.hull, robot.hull)) continue;
    route(robot, letter);
    letter.routed = true;
  }
  return &robot;
}

void Roll::route(Robot& robot, const Letter& letter) {
  if (robot.links.empty()) {
    keep(robot.waiting, letter);
    if (!std::exchange(robot.dialling, true)) owner_.dial(robot.address);
  } else if (robot.links.front()->has_room()) {
    robot.links.front()->send(letter.frame);
  } else {
    tell_of_loss(letter, "it was sent faster than the network takes it");
  }
}

void Roll::keep(std::deque<Letter>& queue, const Letter& letter) {
  // Twice, since a held letter is copied to its robot.
  if (kept_bytes_ >= (&queue == &held_ ? 1 : 2) * kBacklogLimit) {
    return tell_of_loss(letter, "too much is waiting for a connection");
  }
  queue.push_back(letter);
  kept_bytes_ += letter.weight();
}

Roll::Letter Roll::take_oldest(std::deque<Letter>& queue) {
  kept_bytes_ -= queue.front().weight();
  Letter letter = std::move(queue.front());
  queue.pop_front();
  return letter;
}

void Roll::expire() {
  const TimePoint present = now();
  const auto has_stale = [present](const std::deque<Letter>& queue) {
    return !queue.empty() && queue.front().stale <= present;
  };
  std::erase_if(expected_, [present](const auto& join) { return join.second <= present; });
  while (expected_.empty() ? !held_.empty() : has_stale(held_)) {
    const Letter letter = take_oldest(held_);
    if (!letter.routed) tell_of_loss(letter, "no such robot is known");
  }
  for (Robot& robot : robots_) {
    while (has_stale(robot.waiting)) {
      tell_of_loss(take_oldest(robot.waiting), robot.address.to_string() + " cannot be reached");
    }
  }
}

void Roll::tell_of_loss(const Letter& letter, std::string_view cause) const {
  if (!letter.is_mail()) return;
  const std::string whom =
      letter.hull == kEveryone ? "any robot" : "robot " + std::to_string(letter.hull);
  owner_.remark("mail for " + whom + " was dropped: " + std::string(cause));
}

}  // namespace sinew::serve
