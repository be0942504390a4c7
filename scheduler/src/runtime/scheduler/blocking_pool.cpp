#include "runtime/scheduler/blocking_pool.hpp"

#include <algorithm>
#include <memory>
#include <sinew/blocking.hpp>
#include <sinew/coro/thread_local.hpp>
#include <sinew/wait_group.hpp>

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

namespace {
/// On a helper thread, the task whose call it is making.
SINEW_THREAD_LOCAL(served, TaskRecord*);

struct Calling final : WaitGroup::Waiting {
  using Waiting::Waiting;
  Awaited awaited() const noexcept override { return {.action = "for a blocking call"}; }
};

/// Adds one to a counter for a scope.
class Counting {
 public:
  explicit Counting(std::atomic<std::size_t>& counter) noexcept : counter_(counter) { ++counter_; }
  Counting(const Counting&) = delete;
  Counting& operator=(const Counting&) = delete;
  ~Counting() { --counter_; }

 private:
  std::atomic<std::size_t>& counter_;
};
}  // namespace

struct BlockingPool::Job {
  TaskRecord* client;
  void (*function)(void*);
  void* context;
  int error_number;
  coro::FloatMode float_mode = coro::FloatMode::current();
  std::exception_ptr error{};
  WaitGroup running{1};
};

BlockingPool::BlockingPool(ThreadPlan plan, std::size_t limit, std::size_t processors)
    : plan_(std::move(plan)), limit_(limit), shards_(processors) {}

void BlockingPool::call(std::size_t processor, void (*function)(void*), void* context) {
  Job job{.client = static_cast<TaskRecord*>(&begin_wait()),
          .function = function,
          .context = context,
          .error_number = errno};
  Shard& shard = shards_[processor % shards_.size()];
  const Counting in_flight(shard.in_flight);
  Helper* const idle = shard.pop(Last::take);
  const auto release = [&](Helper* helper) { give_back(shard, *helper); };
  const std::unique_ptr<Helper, decltype(release)> helper(idle != nullptr ? idle : find_helper(),
                                                          release);

  const Shield shield;
  helper->jobs.send(&job);
  wait(Calling(job.running));
  errno = job.error_number;
  if (job.error) std::rethrow_exception(job.error);
}

bool BlockingPool::has_calls_in_flight() const noexcept {
  return std::ranges::any_of(shards_, [](const Shard& shard) { return shard.in_flight > 0; });
}

BlockingPool::Helper* BlockingPool::Shard::pop(Last last) noexcept {
  const Locked locked(lock);
  if (top == nullptr || (top->next == nullptr && last == Last::leave)) return nullptr;
  return std::exchange(top, top->next);
}

BlockingPool::Helper* BlockingPool::find_helper() {
  if (Helper* const spare = take_idle_helper(Last::leave)) return spare;
  try {
    if (Helper* const started = start_helper()) return started;
  } catch (const std::exception&) {
    if (Helper* const last = take_idle_helper(Last::take)) return last;
    throw;
  }
  const Counting waiting(waiters_);
  if (Helper* const last = take_idle_helper(Last::take)) return last;
  handovers_.acquire();
  return handed_over_.pop(Last::take);
}

BlockingPool::Helper* BlockingPool::take_idle_helper(Last last) noexcept {
  if (handovers_.try_acquire()) return handed_over_.pop(Last::take);
  for (Shard& shard : shards_) {
    if (Helper* const helper = shard.pop(last)) return helper;
  }
  return nullptr;
}

BlockingPool::Helper* BlockingPool::start_helper() {
  const std::lock_guard lock(helpers_mutex_);
  if (helpers_.size() == limit_) return nullptr;
  std::list<Helper> added(1);
  added.front().thread.start<&Helper::serve>(plan_, added.front());
  helpers_.splice(helpers_.end(), added);
  return &helpers_.back();
}

void BlockingPool::give_back(Shard& shard, Helper& helper) noexcept {
  if (const Locked locked(shard.lock); waiters_ == 0) return shard.push(helper);
  {
    const Locked locked(handed_over_.lock);
    handed_over_.push(helper);
  }
  handovers_.release();
}

void BlockingPool::Helper::serve() noexcept {
  Waiter& self = current_waiter();
  for (Job* const job : jobs) {
    observer::thread_serves(*job->client->scheduler);
    errno = job->error_number;
    job->float_mode.restore();
    served.value = job->client;
    std::swap(self.locals, served.value->locals);
    try {
      job->function(job->context);
    } catch (...) {
      job->error = std::current_exception();
    }
    job->error_number = errno;
    std::swap(self.locals, served.value->locals);
    served.value = nullptr;
    ++self.callback_count;
    job->running.done();
  }
}

TaskRecord* BlockingPool::client() noexcept { return served.value; }

void BlockingPool::stop() noexcept {
  const std::lock_guard lock(helpers_mutex_);
  for (Helper& helper : helpers_) helper.jobs.close();
  helpers_.clear();
}

void call_on_helper(void (*call)(void*), void* context) {
  Processor* const processor = this_processor();
  if (processor == nullptr || processor->scheduler.predates_fork()) return call(context);
  processor->scheduler.blocking_pool.call(processor->index, call, context);
}

}  // namespace sinew::detail
