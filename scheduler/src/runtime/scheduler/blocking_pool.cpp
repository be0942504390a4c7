#include "core/helpers.hpp"

#include <memory>
#include <sinew/blocking.hpp>
#include <sinew/wait_group.hpp>

#include "core/core.hpp"
#include "program/task_threads.hpp"

namespace sinew::detail {

namespace {
thread_local TaskRecord* served = nullptr;

struct Calling final : WaitGroup::Waiting {
  using Waiting::Waiting;
  Awaited awaited() const noexcept override { return {.action = "for a blocking call"}; }
};
}  // namespace

struct Helpers::Job {
  TaskRecord* client;
  void (*function)(void*);
  void* context;
  int error_number;
  coro::FloatMode float_mode = coro::FloatMode::current();
  std::exception_ptr error{};
  WaitGroup running{1};
};

Helpers::Helpers(ThreadPlan plan, std::size_t limit)
    : plan_(std::move(plan)),
      places_(static_cast<std::ptrdiff_t>(std::min<std::size_t>(limit, PTRDIFF_MAX))) {}

void Helpers::call(void (*function)(void*), void* context) {
  Job job{.client = static_cast<TaskRecord*>(this_waiter()),
          .function = function,
          .context = context,
          .error_number = errno};
  places_.acquire();
  const auto give_up_place = [](Helpers* helpers) {
    --helpers->in_flight_;
    helpers->places_.release();
  };
  const std::unique_ptr<Helpers, decltype(give_up_place)> place(this);
  ensure_threads(++in_flight_);

  const Shield shield;
  jobs_.send(&job);
  wait(Calling(job.running));
  errno = job.error_number;
  if (job.error) std::rethrow_exception(job.error);
}

void Helpers::ensure_threads(std::size_t count) {
  const std::lock_guard lock(threads_mutex_);
  while (threads_.size() < count) {
    std::list<Thread> added(1);
    added.front().start<&Helpers::serve>(plan_, *this);
    threads_.splice(threads_.end(), added);
  }
}

void Helpers::serve() noexcept {
  Waiter& self = current_waiter();
  for (Job* const job : jobs_) {
    note_task_thread(*job->client->core);
    errno = job->error_number;
    job->float_mode.restore();
    served = job->client;
    std::swap(self.locals, served->locals);
    try {
      job->function(job->context);
    } catch (...) {
      job->error = std::current_exception();
    }
    job->error_number = errno;
    std::swap(self.locals, served->locals);
    served = nullptr;
    ++self.errand;
    job->running.done();
  }
}

TaskRecord* Helpers::client() noexcept { return served; }

void Helpers::stop() noexcept {
  jobs_.close();
  const std::lock_guard lock(threads_mutex_);
  threads_.clear();
}

void call_on_helper(void (*call)(void*), void* context) {
  Processor* const processor = this_processor();
  if (processor == nullptr || processor->core().predates_fork()) return call(context);
  processor->core().helpers.call(call, context);
}

}  // namespace sinew::detail
