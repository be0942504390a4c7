#include "runtime/processor/scheduler_loop.hpp"

#include "platform/fatal.hpp"
#include "runtime/processor/switch.hpp"
#include "runtime/wait/thread_waiter.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// What a yield takes in virtual time, so that a loop which only yields lets time pass.
constexpr Duration kVirtualYield = 1us;
/// How long a hosted processor's round goes on beyond the tasks that were ready at its start.
constexpr Duration kHostedSlice = 1ms;
/// How long a processor that is busy with daemons may hide that the last other task has ended.
constexpr Duration kSlotReleasePeriod = 1ms;

/// Spreads neighbouring seeds far apart (the finaliser of SplitMix64).
std::uint64_t scramble(std::uint64_t value) noexcept {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

[[noreturn]] void cannot_resume(const TaskRecord& task, const std::exception& cause) noexcept {
  observer::task_cannot_go_on(task, (std::string("cannot be resumed: ") + cause.what()).c_str());
}

}  // namespace

/// Makes the calling thread this processor for a scope. A host's thread may be a task itself, so
/// what it was before is put back.
class SchedulerLoop::Attachment {
 public:
  explicit Attachment(Processor& processor) noexcept : processor_(processor) {
    observer::thread_runs_tasks();
    observer::thread_serves(processor.scheduler);
    processor.thread.handle = pthread_self();
    processor.thread.state = coro::ThreadState::current();
    processor.thread.tls = TlsAddress::current();
    processor.thread.os_thread_pointer = before_.processor != nullptr
                                             ? before_.processor->thread.os_thread_pointer
                                             : thread_pointer();
    this_thread() = {.bias = &processor.thread.bias.get(),
                     .processor = &processor,
                     .random = processor.loop.random_state_,
                     .must_prepare_wait = hooks_are_linked};
  }
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() {
    processor_.thread.bias.release_locks();
    processor_.loop.random_state_ = std::exchange(this_thread(), before_).random;
  }

 private:
  Processor& processor_;
  ThisThread before_ = this_thread();
};

SchedulerLoop::SchedulerLoop(Processor& processor, std::uint64_t seed) noexcept
    : processor_(processor), random_state_(scramble(seed)) {}

void SchedulerLoop::run() noexcept {
  processor_.thread.id = gettid();
  const Attachment attachment(processor_);
  while (run_next() || processor_.idle_loop.wait_for_work()) {
  }
  processor_.clean_up();
}

bool SchedulerLoop::run_round() noexcept {
  const Attachment attachment(processor_);
  const TimePoint limit = steady_now() + kHostedSlice;
  const RunQueue& queue = processor_.queue;
  processor_.poller.poll();
  maintain();
  const std::uint64_t round_end = queue.switches() + queue.size();
  while ((queue.switches() < round_end || steady_now() < limit) && run_next()) {
  }
  maintain();
  const bool may_have_events = processor_.poller.may_have_descriptors() && processor_.poller.poll();
  wind_down();
  return may_have_events || queue.size() > 0;
}

bool SchedulerLoop::run_next() noexcept {
  maintain();
  if (processor_.may_retire()) return false;

  SchedulerState& scheduler = processor_.scheduler;
  RunQueue& queue = processor_.queue;
  TaskRecord* task = nullptr;
  {
    Wakeups none;  // a task in a run queue is not waiting
    const RunQueue::Guard guard(queue);
    task = scheduler.options.seed ? queue.random() : queue.first();
    if (task == nullptr) return false;
    queue.run(*task);
    // Under the queue's lock, for step 2 of the shutdown that runtime/scheduler/state.hpp
    // describes.
    if (scheduler.task_counter.closed_by_now()) {
      cancel(*task, CancelReason::shutdown, none);
      processor_.pacer.make_due();
    }
  }
  recent_priority_.set(task->priority.load(std::memory_order_relaxed));
  if (queue.movable() > 0) scheduler.idle.offer_work();

  for (Backoff backoff; saved_registers(*task) == 0;) backoff.pause();
  if (!is_resumable(*task) && !prepare(*task)) return true;
  if (is_listened_to()) observer::task_resumed(*task, processor_.index);
  this_thread().waiter = task;
  switch_to(processor_, context_, *task);
  return true;
}

bool SchedulerLoop::prepare(TaskRecord& task) noexcept {
  try {
    needs_stack(task) ? processor_.stacks.start(task, processor_.guards)
                      : processor_.guards.restore(task);
    return true;
  } catch (const std::exception& error) {
    // A task that has begun cannot be ended without running it.
    if (!is_unstarted(task)) cannot_resume(task, error);
    // The destructor of its callable may wait. The loop cannot do that, but a plain thread can.
    const ThisThread as_processor = std::exchange(this_thread(), kPlainThread);
    fail_unstarted(task);
    end_thread_waiter();
    this_thread() = as_processor;
  }
  retire(processor_, task);
  const RunQueue::Guard guard(processor_.queue);
  processor_.slots.take_over(task);
  processor_.queue.run_nothing();
  return false;
}

void SchedulerLoop::note_end_of_turn(TaskRecord& self, bool to_wait) noexcept {
  SchedulerState& scheduler = processor_.scheduler;
  if (is_listened_to()) observer::task_suspended(self, to_wait);
  if (scheduler.monitor) {
    RunQueue::note_turn(self, processor_.pacer.turns_are_long(processor_.queue.own_switches()),
                        !to_wait);
  }
  if (!to_wait && scheduler.clock.is_virtual()) {
    scheduler.clock.advance_to(later(scheduler.clock.now(), kVirtualYield));
  }
}

void SchedulerLoop::enter(TaskRecord& self, bool to_wait) noexcept {
  note_end_of_turn(self, to_wait);
  if (!to_wait) processor_.guards.note_yield(self);
  if (is_careful(processor_)) {
    return switch_carefully(processor_.thread, self.context, context_, nullptr);
  }
  coro::switch_context(processor_.thread.state, self.context, context_);
}

void SchedulerLoop::enter_for_good() noexcept { coro::leave(processor_.thread.state, context_); }

void SchedulerLoop::maintain() noexcept {
  Processor& own = processor_;
  own.stacks.recycle();
  if (own.gc_queue.is_full()) own.gc_queue.collect(own.blocks);

  constexpr std::uint32_t kRequests =
      ProcessorFlags::kInbox | ProcessorFlags::kMaintenance | ProcessorFlags::kHeartbeat;
  std::uint32_t raised = own.flags.peek() & kRequests;
  if (raised == 0 && own.queue.own_switches() < own.pacer.due_at()) return;
  if (process_is_dying.load(std::memory_order_relaxed)) halt_thread();
  if (raised != 0) raised = own.flags.clear(kRequests);
  if ((raised & ProcessorFlags::kInbox) != 0) own.inbox.read();
  if (own.pacer.end_refusal()) {
    const RunQueue::Guard guard(own.queue);
    own.queue.put_children_back();
  }
  own.pacer.update(own.scheduler, own.queue.own_switches());
  const TimePoint time = own.pacer.last_time();
  own.consolidation.consider(time);
  // A schedule that has to repeat cannot go by the steady clock.
  if (own.poller.is_due(time) || own.scheduler.must_repeat()) own.poller.poll();
  if (own.timers.earliest() != TimePoint::max()) {
    const TimePoint present = own.scheduler.monitor ? time : own.scheduler.clock.now();
    if (own.timers.earliest() <= present) own.timers.fire_due(present);
  }
  if (own.migration.is_requested()) own.migration.pull_into(own);
  own.reclaimer.poll(time);
  if (own.scheduler.processors.size() > 1) own.publish_load(time);
  if (time >= next_slot_release_ || !own.scheduler.monitor || own.scheduler.task_counter.closed()) {
    next_slot_release_ = time + kSlotReleasePeriod;
    own.release_slots();
  }
}

void SchedulerLoop::wind_down() noexcept {
  if (processor_.gc_queue.size() > 0) processor_.gc_queue.collect(processor_.blocks);
  processor_.release_slots();
  processor_.pacer.make_due();
}

void SchedulerLoop::abandon() noexcept {
  {
    const RunQueue::Guard guard(processor_.queue);
    processor_.queue.run_nothing();
  }
  context_.registers = nullptr;
  this_thread() = kPlainThread;
}

}  // namespace sinew::detail
