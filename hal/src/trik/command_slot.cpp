// While `tried_` is behind `queued_`, the worker's job is posted, about to be posted, or running
// with an older value. The job reads the value only when it runs, so it always sends the latest.
#include "trik/command_slot.hpp"

#include <sinew/cancel.hpp>
#include <sinew/task.hpp>

#include "device/retry.hpp"

namespace sinew::hal::trik {
namespace {

/// The pause before a failed stop is retried. It is short, yet leaves a bus that has a dead device
/// on it usable for the others.
constexpr Duration kRetryPause = std::chrono::milliseconds(20);

}  // namespace

/// Completes once the command that was the latest at its construction, or a later one, has been
/// tried.
class CommandSlot::Flushing final : public QueuedOperation {
 public:
  explicit Flushing(CommandSlot& slot) : QueuedOperation(slot.lock_, slot.flushers_), slot_(&slot) {
    const Locked locked(slot.lock_);
    awaited_ = slot.queued_;
  }

  bool attempt() override {
    const Locked locked(slot_->lock_);
    if (!is_ready()) return false;
    cause_ = slot_->cause_;
    return true;
  }
  bool enlist() noexcept override {
    return enlist_unless([this] { return is_ready(); });
  }
  Failure result() const noexcept { return cause_; }

 private:
  bool is_ready() const noexcept { return slot_->tried_ >= awaited_; }

  CommandSlot* slot_;
  std::uint64_t awaited_ = 0;
  Failure cause_;
};

CommandSlot::CommandSlot(const Device& device, BusWorker& worker, Send send, Failed failed)
    : device_(device),
      send_(std::move(send)),
      failed_(std::move(failed)),
      job_(worker, [this] { deliver(); }) {}

CommandSlot::~CommandSlot() { await_attempt(); }

void CommandSlot::await_attempt() {
  const Shield shield;
  wait(Flushing(*this));
}

void CommandSlot::put(std::int64_t value) noexcept { queue(Command{value, false}); }

void CommandSlot::put_stop(std::int64_t value) noexcept { queue(Command{value, true}); }

void CommandSlot::repeat() noexcept { queue({}); }

void CommandSlot::flush() {
  if (const auto cause = wait(Flushing(*this))) throw device_.error(*cause);
}

void CommandSlot::queue(std::optional<Command> command) noexcept {
  {
    const Locked locked(lock_);
    command = latest_ = command.value_or(latest_);
    ++queued_;
  }
  job_.post(command->stops ? BusWorker::kUrgent : priority());
}

std::pair<CommandSlot::Command, std::uint64_t> CommandSlot::latest() noexcept {
  const Locked locked(lock_);
  return {latest_, queued_};
}

void CommandSlot::deliver() noexcept {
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
