// While `readers_` is not empty, a request to the device is outstanding. Its answer wakes every
// reader to attempt again, so predicates run on their own tasks and never under the lock. Readers
// share readings, so one that loses or is cancelled takes nothing from the others.
#include <algorithm>
#include <sinew/hal/meter.hpp>

#include "device/retry.hpp"

namespace sinew::hal {

bool MeterBase::Sampling::attempt() {
  {
    const Locked locked(meter_->lock_);
    const bool is_new =
        seen_ ? *seen_ != meter_->answers_ : meter_->delivery_ == Delivery::streamed && !only_new_;
    seen_ = meter_->answers_;
    if (!is_new || !meter_->has_answer_) return false;
    copy();
    error_ = meter_->error_;
  }
  rejected_reading_ = !error_ && !accepts();
  return !rejected_reading_;
}

bool MeterBase::Sampling::enlist() noexcept {
  return enlist_unless([this] {
    if (seen_ != meter_->answers_) return true;
    const Duration poll = rejected_reading_ ? kPollPause : Duration::zero();
    const Duration pause = only_new_ ? meter_->period() : poll;
    const Duration requested = meter_->requested_.value_or(Duration::max());
    const int caller_priority = sinew::priority();
    if (pause < requested || caller_priority > meter_->requested_priority_) {
      meter_->requested_ = std::min(pause, requested);
      meter_->requested_priority_ = std::max(caller_priority, meter_->requested_priority_);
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

void MeterBase::forget_answer(bool keep_failure) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (error_ && keep_failure) return;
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

}  // namespace sinew::hal
