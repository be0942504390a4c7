// `mutex_` guards both queues and each entry's position in them, and is never held during a call.
//
// An operation is completed under the mutex, before its call begins, but its waiter is woken only
// afterwards, when the Wakeups is destroyed. In between nothing else can end that wait, so the
// call's memory stays valid. An operation whose wait has already ended is dropped without being
// called.
//
// The ready queue is not a WaitQueue, because it also holds jobs, which have no waiter and can
// outrank every task.
#include <pthread.h>

#include <algorithm>
#include <sinew/cancel.hpp>
#include <sinew/hal/bus/worker.hpp>
#include <sinew/task.hpp>

namespace sinew::hal {
namespace {

/// A bus runs in real time, even if its callers' scheduler uses virtual time.
TimePoint real_time() noexcept { return std::chrono::steady_clock::now(); }

/// 0 for a thread that is not under SCHED_FIFO.
int fifo_priority_of(pthread_t thread) noexcept {
  int policy = SCHED_OTHER;
  sched_param parameters{};
  pthread_getschedparam(thread, &policy, &parameters);
  return policy == SCHED_FIFO ? parameters.sched_priority : 0;
}

}  // namespace

BusWorker::Entry::Entry() {
  Queue maker;
  node_ = maker.extract(maker.emplace(0, nullptr));
}

bool BusWorker::Call::attempt() {
  caller_priority_ = sinew::priority();
  return false;
}

bool BusWorker::Call::enlist() noexcept {
  worker_->post(*this, caller_priority_, Duration::zero());
  return true;
}

void BusWorker::Call::withdraw() noexcept {
  const std::lock_guard lock(worker_->mutex_);
  remove(*this);
}

BusWorker::Job::~Job() {
  if (!worker_->retire(*this)) return;
  const Shield shield;
  worker_->call([] {});
}

void BusWorker::Job::post(int priority, Duration delay) noexcept {
  if (priority >= kUrgent) worker_->raise_above_caller();
  worker_->post(*this, priority, delay);
}

BusWorker::BusWorker() : thread_([this] { serve(); }) {
  pthread_setname_np(thread_.native_handle(), "sinew-bus");
}

BusWorker::~BusWorker() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void BusWorker::post(Entry& entry, int priority, Duration delay) noexcept {
  {
    const std::lock_guard lock(mutex_);
    if (entry.retired_) return;
    if (entry.queue_ == &ready_ && priority <= entry.priority_) return;
    entry.priority_ = entry.queue_ == nullptr ? priority : std::max(priority, entry.priority_);
    if (delay == Duration::zero() || entry.queue_ == &ready_) {
      insert(entry, ready_, -entry.priority_);
    } else {
      const std::int64_t due = later(real_time(), delay).time_since_epoch().count();
      insert(entry, delayed_,
             entry.queue_ == nullptr ? due : std::min(due, entry.position_->first));
    }
  }
  changed_.notify_one();
}

// Raises the worker above a SCHED_FIFO caller, because a real-time thread that spins gives up its
// core only to a higher priority. If no higher one is allowed, the caller's own is enough: the
// caller is then a watchdog, which is already above the program that it watches.
void BusWorker::raise_above_caller() noexcept {
  const int caller = fifo_priority_of(pthread_self());
  if (caller == 0 || std::this_thread::get_id() == thread_.get_id()) return;
  const std::lock_guard lock(priority_mutex_);
  sched_param parameters{};
  for (const int level : {caller + 1, caller}) {
    if (level <= fifo_priority_of(thread_.native_handle())) return;
    parameters.sched_priority = level;
    if (pthread_setschedparam(thread_.native_handle(), SCHED_FIFO, &parameters) == 0) return;
  }
}

bool BusWorker::retire(Entry& entry) noexcept {
  const std::lock_guard lock(mutex_);
  entry.retired_ = true;
  remove(entry);
  return running_ == &entry;
}

void BusWorker::insert(Entry& entry, Queue& queue, std::int64_t key) noexcept {
  remove(entry);
  entry.node_.key() = key;
  entry.node_.mapped() = &entry;
  entry.position_ = queue.insert(std::move(entry.node_));
  entry.queue_ = &queue;
}

void BusWorker::remove(Entry& entry) noexcept {
  if (Queue* const queue = std::exchange(entry.queue_, nullptr)) {
    entry.node_ = queue->extract(entry.position_);
  }
}

void BusWorker::serve() noexcept {
  for (;;) {
    Wakeups wakeups;
    std::unique_lock lock(mutex_);
    running_ = nullptr;
    Entry* const entry = await_next(lock);
    if (entry == nullptr) return;
    remove(*entry);
    if (!entry->claim(wakeups)) continue;
    running_ = entry;
    lock.unlock();
    entry->run();
  }
}

BusWorker::Entry* BusWorker::await_next(std::unique_lock<std::mutex>& lock) noexcept {
  const auto first_due = [this] { return TimePoint(Duration(delayed_.begin()->first)); };
  while (!closing_) {
    while (!delayed_.empty() && first_due() <= real_time()) {
      Entry& due = *delayed_.begin()->second;
      insert(due, ready_, -due.priority_);
    }
    if (!ready_.empty()) return ready_.begin()->second;
    if (delayed_.empty()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, first_due());
    }
  }
  return nullptr;
}

}  // namespace sinew::hal
