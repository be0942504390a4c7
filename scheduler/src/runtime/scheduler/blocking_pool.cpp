#include "runtime/scheduler/blocking_pool.hpp"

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

BlockingPool::BlockingPool(ThreadPlan plan, std::size_t limit)
    : plan_(std::move(plan)),
      places_(static_cast<std::ptrdiff_t>(std::min<std::size_t>(limit, PTRDIFF_MAX))) {}

void BlockingPool::call(void (*function)(void*), void* context) {
  Job job{.client = static_cast<TaskRecord*>(this_waiter()),
          .function = function,
          .context = context,
          .error_number = errno};
  places_.acquire();
  const auto give_up_place = [](BlockingPool* pool) {
    --pool->in_flight_;
    pool->places_.release();
  };
  const std::unique_ptr<BlockingPool, decltype(give_up_place)> place(this);
  ensure_threads(++in_flight_);

  const Shield shield;
  jobs_.send(&job);
  wait(Calling(job.running));
  errno = job.error_number;
  if (job.error) std::rethrow_exception(job.error);
}

void BlockingPool::ensure_threads(std::size_t count) {
  const std::lock_guard lock(threads_mutex_);
  while (threads_.size() < count) {
    std::list<Thread> added(1);
    added.front().start<&BlockingPool::serve>(plan_, *this);
    threads_.splice(threads_.end(), added);
  }
}

void BlockingPool::serve() noexcept {
  Waiter& self = current_waiter();
  for (Job* const job : jobs_) {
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
  jobs_.close();
  const std::lock_guard lock(threads_mutex_);
  threads_.clear();
}

void call_on_helper(void (*call)(void*), void* context) {
  Processor* const processor = this_processor();
  if (processor == nullptr || processor->scheduler.predates_fork()) return call(context);
  processor->scheduler.blocking_pool.call(call, context);
}

}  // namespace sinew::detail
