// The calls of Thread that concern signals.
#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>

#include "runtime/handlers.hpp"

namespace sinew::script {

Handlers& Thread::handlers() {
  if (!handlers_) handlers_ = std::make_unique<Handlers>(program_);
  return *handlers_;
}

std::uint64_t Thread::connect(std::shared_ptr<Signal> signal, Handler handler) {
  return may_act() ? handlers().connect(std::move(signal), std::move(handler)) : 0;
}

bool Thread::disconnect(std::uint64_t connection) noexcept {
  return handlers_ && handlers_->disconnect(connection);
}

bool Thread::has_handlers() const noexcept { return handlers_ && handlers_->connected(); }

std::shared_ptr<Timer> Thread::timer(AnyDuration interval) {
  return std::make_shared<Timer>(program_, interval.value());
}

Thread::Signalled::Signalled(Handlers& handlers) noexcept
    : QueuedOperation(handlers.lock, handlers.waiters), handlers_(&handlers) {}

bool Thread::Signalled::attempt() { return handlers_->due(); }

bool Thread::Signalled::enlist() noexcept {
  return enlist_unless([] { return false; });
}

Thread::Signalled Thread::signalled() { return Signalled(handlers()); }

void Thread::run_handlers() {
  if (handlers_ && handlers_->due() && may_act()) handlers_->run();
}

void Thread::wait(AnyDuration length) {
  if (!has_handlers()) return sleep_for(length);
  const TimePoint deadline = later(now(), length);
  if (length.value() == Duration::zero()) yield();
  do {
    select(on(at(deadline), [] {}), on(signalled(), [] {}));
    run_handlers();
  } while (now() < deadline);
}

}  // namespace sinew::script
