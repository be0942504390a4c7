// While `tried_` is behind `queued_`, the job is posted, about to be, or running with an older
// value. It reads the value only when its turn comes.
#include "trik/command_slot.hpp"

#include <sinew/cancel.hpp>
#include <sinew/task.hpp>

#include "device/retry.hpp"

namespace sinew::hal::trik {
namespace {

/// Soon, yet leaving a bus that has a dead device on it usable for the others.
constexpr Duration kRetryPause = std::chrono::milliseconds(20);

}  // namespace

class Outbox::Settling final : public QueuedOperation {
 public:
  explicit Settling(Outbox& box) : QueuedOperation(box.lock_, box.flushers_), box_(&box) {
    const Locked locked(box.lock_);
    awaited_ = box.queued_;
  }

  bool attempt() override {
    const Locked locked(box_->lock_);
    if (!is_ready()) return false;
    cause_ = box_->cause_;
    return true;
  }
  bool enlist() noexcept override {
    return enlist_unless([this] { return is_ready(); });
  }
  Failure result() const noexcept { return cause_; }

 private:
  bool is_ready() const noexcept { return box_->tried_ >= awaited_; }

  Outbox* box_;
  std::uint64_t awaited_ = 0;
  Failure cause_;
};

Outbox::Outbox(const Device& device, BusWorker& worker, Send send, Failed failed)
    : device_(device),
      send_(std::move(send)),
      failed_(std::move(failed)),
      job_(worker, [this] { deliver(); }) {}

Outbox::~Outbox() { settle(); }

void Outbox::settle() {
  const Shield shield;
  wait(Settling(*this));
}

void Outbox::put(std::int64_t value) noexcept { queue(Command{value, false}); }

void Outbox::put_stop(std::int64_t value) noexcept { queue(Command{value, true}); }

void Outbox::repeat() noexcept { queue({}); }

void Outbox::flush() {
  if (const auto cause = wait(Settling(*this))) throw device_.error(*cause);
}

void Outbox::queue(std::optional<Command> command) noexcept {
  {
    const Locked locked(lock_);
    command = latest_ = command.value_or(latest_);
    ++queued_;
  }
  job_.post(command->stops ? BusWorker::kUrgent : priority());
}

std::pair<Outbox::Command, std::uint64_t> Outbox::latest() noexcept {
  const Locked locked(lock_);
  return {latest_, queued_};
}

void Outbox::deliver() noexcept {
  const auto [command, number] = latest();
  Failure cause;
  try {
    send_(command.value);
  } catch (const std::exception& failure) {
    cause = std::make_shared<const std::string>(failure.what());
    if (command.stops) job_.post(BusWorker::kUrgent, kRetryPause);
    if (failed_ && latest().second == number) failed_(*cause);
  }

  Wakeups wakeups;
  const Locked locked(lock_);
  tried_ = number;
  std::swap(cause_, cause);
  retry_all(flushers_, wakeups);
}

}  // namespace sinew::hal::trik
