// While anyone is in `readers_`, a request is out. Its answer wakes them all to attempt again, so
// predicates run on their own tasks and never under the lock. Readers share readings, so one that
// loses or is cancelled takes nothing from the others.
#include <sinew/hal/gauge.hpp>

namespace sinew::hal {

bool Gauge::Sampling::attempt() {
  {
    const Locked locked(gauge_->lock_);
    const std::uint64_t before = seen_.value_or(gauge_->readings_);
    seen_ = gauge_->readings_;
    if (before == gauge_->readings_) return false;
    value_ = gauge_->value_;
    error_ = gauge_->error_;
  }
  refused_one_ = !error_ && !accepts(value_);
  return !refused_one_;
}

bool Gauge::Sampling::enlist() noexcept {
  return enlist_unless([this] {
    if (seen_ != gauge_->readings_) return true;
    const Duration pause = refused_one_ ? kPollPause : Duration::zero();
    if (pause < gauge_->requested_.value_or(Duration::max())) {
      gauge_->requested_ = pause;
      gauge_->request(pause);
    }
    return false;
  });
}

int Gauge::Sampling::result() const {
  if (error_) std::rethrow_exception(error_);
  return value_;
}

int Gauge::read() { return wait(reading()); }

void Gauge::fail(std::string_view cause) {
  answer(0, std::make_exception_ptr(DeviceError("port " + port() + ": " + std::string(cause))));
}

void Gauge::answer(int value, std::exception_ptr error) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  requested_.reset();
  ++readings_;
  value_ = value;
  std::swap(error_, error);
  while (QueuedOperation* const reader = readers_.first()) {
    readers_.remove(*reader);
    reader->retry(wakeups);
  }
}

}  // namespace sinew::hal
