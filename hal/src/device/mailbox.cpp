// `mutex_` guards the unread mail. A message is in place before its arrival is published, so a
// receiver that the arrival wakes finds it, unless another has taken it.
#include <sinew/hal/mailbox.hpp>

namespace sinew::hal {

bool Mailbox::Receiving::attempt() {
  catch_up();
  std::optional<Mail> mail = mailbox_->take();
  if (!mail) return false;
  mail_ = std::move(*mail);
  return true;
}

std::optional<Mail> Mailbox::try_receive() { return arrivals_.polled(take()); }

bool Mailbox::has_mail() {
  const std::lock_guard lock(mutex_);
  return arrivals_.polled(!unread_.empty());
}

bool Mailbox::deliver(Mail mail) {
  const std::lock_guard lock(mutex_);
  const bool fits = weight_ + mail.weight() <= kCapacity;
  if (fits) weight_ += unread_.emplace_back(mail).weight();
  arrivals_.publish(std::move(mail));
  return fits;
}

void Mailbox::restore() noexcept {
  const std::lock_guard lock(mutex_);
  unread_.clear();
  weight_ = 0;
}

std::optional<Mail> Mailbox::take() {
  const std::lock_guard lock(mutex_);
  if (unread_.empty()) return std::nullopt;
  Mail mail = std::move(unread_.front());
  unread_.pop_front();
  weight_ -= mail.weight();
  return mail;
}

}  // namespace sinew::hal
