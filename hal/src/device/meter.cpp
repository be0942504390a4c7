// While anyone is in `readers_`, a request is out. Its answer wakes them all to attempt again, so
// predicates run on their own tasks and never under the lock. Readers share readings, so one that
// loses or is cancelled takes nothing from the others.
#include <algorithm>
#include <sinew/hal/meter.hpp>
#include <sinew/task.hpp>

#include "device/retry.hpp"

namespace sinew::hal {

bool MeterBase::Sampling::attempt() {
  {
    const Locked locked(meter_->lock_);
    const bool is_news =
        seen_ ? *seen_ != meter_->answers_ : meter_->delivery_ == Delivery::streamed && !only_new_;
    seen_ = meter_->answers_;
    if (!is_news || !meter_->has_answer_) return false;
    copy();
    error_ = meter_->error_;
  }
  refused_one_ = !error_ && !accepts();
  return !refused_one_;
}

bool MeterBase::Sampling::enlist() noexcept {
  return enlist_unless([this] {
    if (seen_ != meter_->answers_) return true;
    const Duration poll = refused_one_ ? kPollPause : Duration::zero();
    const Duration pause = only_new_ ? meter_->period() : poll;
    const Duration requested = meter_->requested_.value_or(Duration::max());
    const int urgency = sinew::priority();
    if (pause < requested || urgency > meter_->requested_priority_) {
      meter_->requested_ = std::min(pause, requested);
      meter_->requested_priority_ = std::max(urgency, meter_->requested_priority_);
      meter_->request(std::min(pause, requested));
    }
    return false;
  });
}

void MeterBase::fail(std::string_view cause) {
  Failure failure = std::make_shared<const std::string>(error(cause).what());
  Wakeups wakeups;
  const Locked locked(lock_);
  answer(wakeups, failure);
}

void MeterBase::forget() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  has_answer_ = false;
  wake_readers(wakeups);
}

void MeterBase::forget_reading() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (error_) return;
  has_answer_ = false;
  wake_readers(wakeups);
}

void MeterBase::answer(Wakeups& wakeups, Failure& error) noexcept {
  has_answer_ = true;
  std::swap(error_, error);
  wake_readers(wakeups);
}

void MeterBase::wake_readers(Wakeups& wakeups) noexcept {
  requested_.reset();
  requested_priority_ = 0;
  ++answers_;
  retry_all(readers_, wakeups);
}

void MeterBase::let_the_stream_flow() const {
  if (delivery_ == Delivery::streamed) yield();
}

}  // namespace sinew::hal
