// Messages between robots, which know each other by hull number.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <sinew/hal/device.hpp>
#include <sinew/hal/feed.hpp>

namespace sinew::hal {

struct Mail {
  /// The other robot's hull number. For a recipient, -1 means everyone. For a sender, it means
  /// unknown.
  int hull = -1;
  std::string text{};

  /// About the bytes that it takes.
  [[nodiscard]] std::size_t weight() const noexcept { return sizeof(Mail) + text.size(); }
};

/// The program's side of the robot's mail. The transport, a network or the simulator, calls
/// deliver() for incoming mail, and can subscribe to sent().
class Mailbox : public Device {
 public:
  static constexpr std::string_view kKind = "mailbox";
  /// Bounds what a program that never reads its mail can pile up, by Mail::weight().
  static constexpr std::size_t kCapacity = Feed<Mail>::kBacklogBytes;

  explicit Mailbox(std::string port = "mailbox") : Device(std::move(port)) {}

  /// Takes the oldest message.
  class [[nodiscard]] Receiving final : public FeedBase::Listening {
   public:
    explicit Receiving(Mailbox& mailbox) noexcept
        : Listening(mailbox.arrivals_, Interest::active), mailbox_(&mailbox) {}
    bool attempt() override;
    Mail result() { return std::move(mail_); }

   private:
    Mailbox* mailbox_;
    Mail mail_;
  };

  Mail receive() { return wait(receiving()); }
  Receiving receiving() { return Receiving(*this); }
  std::optional<Mail> try_receive();
  [[nodiscard]] bool has_mail();
  /// Every message as it arrives. It also stays for receive().
  [[nodiscard]] Feed<Mail>& arrivals() noexcept { return arrivals_; }

  /// Never waits, and nothing tells whether it has arrived.
  virtual void send(Mail mail) { sent_.publish(std::move(mail)); }
  [[nodiscard]] Feed<Mail>& sent() noexcept { return sent_; }

  /// Returns false if the mailbox is full. The message then appears in arrivals(), but is not kept
  /// for receive().
  bool deliver(Mail mail);

  /// This robot's own number.
  [[nodiscard]] int hull() const noexcept { return hull_; }
  void set_hull(int hull) noexcept { hull_ = hull; }

  /// Drops the unread mail.
  void restore() noexcept override;

 private:
  std::optional<Mail> take();

  Feed<Mail> arrivals_;
  Feed<Mail> sent_;
  std::atomic<int> hull_{0};
  std::mutex mutex_;
  std::deque<Mail> unread_;
  std::size_t weight_ = 0;  // of the unread
};

}  // namespace sinew::hal
