// Emits signals, and queues and runs one thread's handlers.
#include "runtime/handlers.hpp"

#include <algorithm>
#include <sinew/cancel.hpp>

#include "runtime/thread_table.hpp"

namespace sinew::script {
namespace {

/// Adds one to a count for as long as it exists.
class ScopedIncrement {
 public:
  explicit ScopedIncrement(std::size_t& count) noexcept : count_(++count) {}
  ScopedIncrement(const ScopedIncrement&) = delete;
  ScopedIncrement& operator=(const ScopedIncrement&) = delete;
  ~ScopedIncrement() { --count_; }

 private:
  std::size_t& count_;
};

}  // namespace

void Signal::emit(const Data& arguments) {
  for (Connection* const connection : connections_) {
    if (timer_ != nullptr && connection->is_busy()) continue;
    connection->owner->post(*connection, arguments);
  }
}

bool Signal::is_idle() const noexcept {
  return timer_ != nullptr && !timer_->remaining() &&
         std::ranges::none_of(connections_, &Connection::is_busy);
}

Handlers::~Handlers() {
  calls_.clear();
  for (const auto& [id, connection] : connections_) detach(*connection);
}

std::uint64_t Handlers::connect(std::shared_ptr<Signal> signal, Handler handler) {
  program_.table_->add_connection();
  const auto connection = std::make_shared<Connection>();
  connection->owner = this;
  connection->signal = signal;
  connection->handler = std::move(handler);
  const std::uint64_t id = ++last_id_;
  connections_.emplace(id, connection);
  connection->place = signal->connections_.insert(signal->connections_.end(), connection.get());
  if (signal->source_ && !signal->source_task_) {
    Task<>& task = signal->source_task_;
    task = program_.spawn_signal_task([signal = std::move(signal)] { signal->source_(*signal); });
    yield();  // the source has the higher priority, so it reaches its first wait now
  }
  return id;
}

bool Handlers::disconnect(std::uint64_t id) noexcept {
  const auto entry = connections_.extract(id);
  if (entry.empty()) return false;
  retract(*entry.mapped());
  detach(*entry.mapped());
  return true;
}

void Handlers::detach(Connection& connection) noexcept {
  program_.table_->remove_connection();
  Signal& signal = *connection.signal;
  signal.connections_.erase(connection.place);
  if (signal.connections_.empty() && signal.source_task_) {
    std::exchange(signal.source_task_, {}).cancel();
  }
}

void Handlers::post(Connection& connection, const Data& arguments) {
  const ProgramOptions& options = program_.options_;
  if (!calls_.empty() && calls_.size() >= options.limits.queued_signals) {
    take_first();
    if (!std::exchange(has_overflowed_, true) && options.notice) {
      options.notice("a thread is more than " + std::to_string(options.limits.queued_signals) +
                     " signals behind, so its oldest are dropped");
    }
  }
  calls_.push_back({connection.shared_from_this(), arguments, ++last_call_number_});
  ++connection.queued;

  Wakeups wakeups;
  const Locked locked(lock);
  if (due()) waiters.complete_all(wakeups);
}

void Handlers::retract(Connection& connection) noexcept {
  if (std::exchange(connection.queued, 0) == 0) return;
  std::erase_if(calls_, [&](const Call& call) { return call.connection.get() == &connection; });
}

Handlers::Call Handlers::take_first() noexcept {
  Call call = std::move(calls_.front());
  calls_.pop_front();
  --call.connection->queued;
  return call;
}

void Handlers::run() {
  for (const std::uint64_t last = last_call_number_; due() && calls_.front().number <= last;) {
    throw_if_cancelled();
    const Call call = take_first();
    const ScopedIncrement nested(depth_);
    const ScopedIncrement running(call.connection->running);
    call.connection->handler(call.arguments);
  }
}

}  // namespace sinew::script
