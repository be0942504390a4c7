// The queue between the runner and the thread that calls its observers.
#include "runtime/observer_dispatcher.hpp"

#include <cstdio>
#include <sinew/blocking.hpp>
#include <sinew/cancel.hpp>

namespace sinew::script {
namespace {

using namespace std::chrono_literals;

/// Printers wait while this much is queued, which is as much as a pipe holds. The batch that is
/// being delivered may be as large again.
constexpr std::size_t kMaxQueuedBytes = std::size_t{64} << 10;
/// Waking a thread costs more than a print does. So after a batch the dispatcher checks the queue
/// again this much later, without being woken, and sleeps only if it is empty.
constexpr auto kBatchDelay = 1ms;
/// How often a printer that blocks its processor checks for a stop.
constexpr auto kStopPollInterval = 1ms;

}  // namespace

ObserverDispatcher::ObserverDispatcher(std::vector<Observer> observers)
    : observers_(std::move(observers)) {
  if (!observers_.empty()) thread_ = std::thread([this] { work(); });
}

ObserverDispatcher::~ObserverDispatcher() {
  if (observers_.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_one();
  thread_.join();
}

void ObserverDispatcher::output(const SharedScript& script, std::string_view text) {
  await_room();
  post({Kind::output, script, std::string(text)});
}

void ObserverDispatcher::flush() {
  if (observers_.empty() || std::this_thread::get_id() == thread_.get_id()) return;
  const auto delivered = std::make_shared<Promise<>>();
  post({.kind = Kind::flushed, .delivered = delivered});
  if (!time_is_virtual()) return delivered->get();
  blocking([&] { delivered->get(); });  // which keeps time from jumping meanwhile
}

void ObserverDispatcher::post(Event event) {
  if (observers_.empty()) return;
  std::unique_lock lock(mutex_);
  const bool urgent = event.kind != Kind::output;
  queued_bytes_ += sizeof(Event) + event.text.size();
  queue_.push_back(std::move(event));
  if (!std::exchange(asleep_, false) && !urgent && queued_bytes_ < kMaxQueuedBytes) return;
  lock.unlock();
  posted_.notify_one();
}

// One token in `batch_taken_` is enough for many printers. The printer that takes it either finds
// the queue full or adds to it. Another batch follows either way, and with it a token for the next
// printer.
void ObserverDispatcher::await_room() {
  for (std::unique_lock lock(mutex_); queued_bytes_ >= kMaxQueuedBytes;) {
    if (time_is_virtual()) {
      throw_if_cancelled();
      taken_.wait_for(lock, kStopPollInterval);
    } else {
      lock.unlock();
      batch_taken_.recv();
      lock.lock();
    }
  }
}

void ObserverDispatcher::work() {
  for (std::vector<Event> batch; take(batch); batch.clear()) {
    for (const Event& event : batch) {
      for (const Observer& observer : observers_) deliver(observer, event);
      if (event.delivered) event.delivered->set_value();
    }
  }
}

bool ObserverDispatcher::take(std::vector<Event>& batch) {
  {
    std::unique_lock lock(mutex_);
    const auto has_work = [this] { return closing_ || !queue_.empty(); };
    if (!posted_.wait_for(lock, kBatchDelay, has_work)) {
      asleep_ = true;
      posted_.wait(lock, has_work);
    }
    batch.swap(queue_);
    queued_bytes_ = 0;
  }
  taken_.notify_one();
  batch_taken_.try_send(true);
  return !batch.empty();
}

// An observer's exception is only printed: ending the process would leave the robot uncontrolled.
void ObserverDispatcher::deliver(const Observer& observer, const Event& event) noexcept try {
  if (event.kind == Kind::started && observer.started) observer.started(*event.script);
  if (event.kind == Kind::output && observer.output) observer.output(*event.script, event.text);
  if (event.kind == Kind::notice && observer.notice) observer.notice(*event.script, event.text);
  if (event.kind == Kind::ended && observer.ended) observer.ended(*event.script, *event.outcome);
} catch (const std::exception& error) {
  std::fprintf(stderr, "sinew: an observer of the script runner failed: %s\n", error.what());
}

}  // namespace sinew::script
