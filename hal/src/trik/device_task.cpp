// `mutex_` guards the handle of a session's latest task, which itself holds that of the one before.
#include "trik/device_task.hpp"

#include <sinew/sleep.hpp>

namespace sinew::hal::trik {
namespace {

/// Quick for someone who plugs a cable back in, and next to no load for a device that is absent.
constexpr Duration kReopenPause = std::chrono::milliseconds(500);

void await_end(const Task<>& task) {
  const Shield shield;
  if (task) task.join();
}

}  // namespace

Session::~Session() {
  stop();
  await_end(task_);
}

void Session::start(std::function<void()> body) {
  const std::lock_guard lock(mutex_);
  if (!stopped_ && !task_.done()) return;
  task_ = scheduler_.spawn({.name = "board device"}, [before = task_, body = std::move(body)] {
    await_end(before);
    body();
  });
  stopped_ = false;
}

void Session::stop() noexcept {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(stopped_, true)) task_.cancel();
}

Pump::Pump(Scheduler& scheduler, Calls calls)
    : calls_(std::move(calls)),
      session_(scheduler),
      starting_(scheduler, [this] { session_.start([this] { flow(); }); }) {}

void Pump::stop() noexcept {
  const bool was_asked_for = starting_.cancel();
  session_.stop();
  if (was_asked_for) calls_.stopped();
}

void Pump::flow() {
  try {
    for (;;) {
      try {
        throw_if_cancelled();
        calls_.read();
      } catch (const std::exception& failure) {
        calls_.failed(failure.what());
      }
      sleep_for(kReopenPause);
    }
  } catch (const Cancelled&) {
    calls_.stopped();
  }
}

}  // namespace sinew::hal::trik
