// A SerialTask's `mutex_` guards the handle of its latest run. Each run holds the handle of the one
// before, and waits for that to end.
#include "trik/device_task.hpp"

#include <sinew/sleep.hpp>

namespace sinew::hal::trik {
namespace {

/// The pause before a failed device is opened again. It is quick for someone who plugs a cable back
/// in, and almost no load for a device that is absent.
constexpr Duration kReopenPause = std::chrono::milliseconds(500);

void await_end(const Task<>& task) {
  const Shield shield;
  if (task) task.join();
}

}  // namespace

SerialTask::~SerialTask() {
  stop();
  await_end(task_);
}

void SerialTask::start(std::function<void()> body) {
  const std::lock_guard lock(mutex_);
  if (!stopped_ && !task_.done()) return;
  task_ = scheduler_.spawn({.name = "board device"}, [previous = task_, body = std::move(body)] {
    await_end(previous);
    body();
  });
  stopped_ = false;
}

void SerialTask::stop() noexcept {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(stopped_, true)) task_.cancel();
}

StreamReader::StreamReader(Scheduler& scheduler, Callbacks callbacks)
    : callbacks_(std::move(callbacks)),
      task_(scheduler),
      starting_(scheduler, [this] { task_.start([this] { run(); }); }) {}

void StreamReader::stop() noexcept {
  const bool was_asked_for = starting_.cancel();
  task_.stop();
  if (was_asked_for) callbacks_.stopped();
}

void StreamReader::run() {
  try {
    for (;;) {
      try {
        throw_if_cancelled();
        callbacks_.read();
      } catch (const std::exception& failure) {
        callbacks_.failed(failure.what());
      }
      sleep_for(kReopenPause);
    }
  } catch (const Cancelled&) {
    callbacks_.stopped();
  }
}

}  // namespace sinew::hal::trik
