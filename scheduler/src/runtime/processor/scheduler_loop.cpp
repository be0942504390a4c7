// The loop on a processor's own stack, which does all that a direct switch leaves out.
#include <system_error>

#include "core/host.hpp"
#include "dump/crash.hpp"
#include "dump/death.hpp"
#include "dump/listeners.hpp"
#include "processor/switch.hpp"
#include "program/report.hpp"
#include "program/task_threads.hpp"
#include "wait/thread_waiter.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// How often a busy processor looks at its alarms. A look costs under a hundredth of this.
constexpr Duration kTendingPeriod = 16us;
/// Limits the delay when tasks suddenly become slower, until the monitor's next tick.
constexpr std::uint64_t kLongestStride = 4096;
/// The same where there is no monitor to end the delay.
constexpr std::uint64_t kLongestUnwatchedStride = 128;
constexpr Duration kLongestRunAhead = 1ms;
/// A task whose turns take this long computes, and woken tasks may overtake it.
constexpr Duration kLongTurn = 500us;
constexpr Duration kVirtualYield = 1us;
/// How long a hosted processor goes on beyond the tasks that were ready.
constexpr Duration kHostedSlice = 1ms;
/// How many tasks start for each update of a shared counter.
constexpr std::uint32_t kCreditBatch = 1024;

/// Spreads neighbouring seeds far apart (the finaliser of SplitMix64).
std::uint64_t scramble(std::uint64_t value) noexcept {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

coro::Stack guarded_stack_for(const TaskRecord& task) try {
  Core& core = *task.core;
  coro::Stack stack = core.events.take_stack_for(task);
  if (!stack) stack = coro::Stack(task.stack_size != 0 ? task.stack_size : core.options.stack_size);
  if (stack.needs_guarding()) {
    core.note_roaming_guards();
    stack.raise_guard();
  }
  return stack;
} catch (const std::bad_alloc&) {
  std::rethrow_exception(task.core->no_memory_for_a_stack);
}

}  // namespace

/// Makes the calling thread this processor for a while. A host's thread may be a task itself.
class Processor::Attachment {
 public:
  explicit Attachment(Processor& processor) noexcept : processor_(processor) {
    provide_signal_stack();
    note_task_thread(processor.core_);
    processor.driver_ = pthread_self();
    processor.thread_state_ = coro::ThreadState::current();
    this_thread() = {.waiter = nullptr,
                     .bias = &processor.bias_.get(),
                     .processor = &processor,
                     .random = processor.random_,
                     .has_yielded = false};
  }
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() {
    processor_.bias_.release_locks();
    processor_.random_ = std::exchange(this_thread(), before_).random;
  }

 private:
  Processor& processor_;
  ThisThread before_ = this_thread();
};

Processor::Processor(Core& core, std::size_t index)
    : core_(core), index_(index), random_(scramble(core.options.seed.value_or(index))) {
  if (core.is_hosted()) {
    reactor_ = std::make_unique<Reactor>(false);
    attention_.sleep_in(reactor_.get());
  }
  install_crash_handlers();
  Directory().add(entry_);
}

Processor::~Processor() { Directory().remove(entry_); }

void Processor::run() noexcept {
  thread_id = gettid();
  const Attachment attachment(*this);
  while (run_next() || wait_for_work()) {
  }
  if (reactor_) reactor_->drop_ring();
  clean_up();
}

bool Processor::run_ready() noexcept {
  const Attachment attachment(*this);
  const TimePoint limit = steady_now() + kHostedSlice;
  poll();
  tend();
  std::uint64_t round_end = switches_.get();
  {
    const QueueLocked locked(*this);
    round_end += queue_.size();
  }
  bool more = true;
  while (more && (switches_.get() < round_end || steady_now() < limit)) more = run_next();
  tend();
  const bool may_have_events = may_have_descriptors_ && poll();
  wind_down();
  const QueueLocked locked(*this);
  return may_have_events || queue_.first() != nullptr;
}

bool Processor::run_next() noexcept {
  tend();
  if (may_retire()) return false;

  TaskRecord* task = nullptr;
  {
    Wakeups none;  // a task in a run queue is not waiting
    const QueueLocked locked(*this);
    task = core_.options.seed ? queue_.random() : queue_.first();
    if (task == nullptr) return false;
    take(*task);
    // Under the queue lock: see Core::begin_stop().
    if (core_.census.closed_by_now()) {
      cancel(*task, CancelReason::shutdown, none);
      next_tending_ = 0;
    }
  }
  recent_priority_.set(task->priority.load(std::memory_order_relaxed));
  if (queue_.movable() > 0) core_.idlers.offer_work();

  if (!task->stack) {
    if (!give_stack(*task)) return true;
  } else {
    // It may have been woken while it was still parking on another processor.
    for (Backoff backoff; !is_resumable(*task);) backoff.pause();
    if (core_.has_roaming_guards()) guard_or_die(*task);
  }
  if (is_listened_to()) tell_of_resumption(*task, index_);
  this_thread().waiter = task;
  coro::switch_context(thread_state_, home_, task->context);
  return true;
}

void Processor::guard_or_die(const TaskRecord& task) noexcept {
  next_tending_ = 0;
  try {
    task.stack.raise_guard();
  } catch (const std::system_error& error) {
    fatal("cannot resume " + label(task) + ": " + error.what());
  }
}

void Processor::go_home(TaskRecord& self, Leaving why) noexcept {
  if (is_listened_to()) tell_of_suspension(self, why == Leaving::to_wait);
  if (core_.has_monitor()) {
    const auto turns = static_cast<Duration::rep>(switches_.get() - tended_at_switch_);
    RunQueue::note_turn(self, steady_now() - tended_at_ >= turns * kLongTurn,
                        why == Leaving::to_yield);
  }
  if (why == Leaving::to_yield && core_.clock.is_virtual()) {
    core_.clock.advance_to(later(core_.clock.now(), kVirtualYield));
  }
  // Now, because once its registers are saved another processor may raise the guard. The little
  // that is left to do fits in the memory where the guard was.
  if (core_.has_roaming_guards()) {
    const ErrnoKeeper keeper;
    self.stack.lower_guard();
  }
  coro::switch_context(thread_state_, self.context, home_);
}

void Processor::tend() noexcept {
  if (vacated_) recycle(std::move(vacated_));
  if (uncollected_.get() > kCollectAbove) collect();

  constexpr std::uint32_t kCalls = Attention::kInbox | Attention::kTick | Attention::kWatched;
  std::uint32_t raised = attention_.peek() & kCalls;
  if (raised == 0 && switches_.get() < next_tending_) return;
  if (process_is_dying.load(std::memory_order_relaxed)) halt_thread();
  if (raised != 0) raised = attention_.clear(kCalls);
  if ((raised & Attention::kInbox) != 0) {
    const QueueLocked locked(*this);
    read_inbox();
  }
  pace();
  if (Processor* const rival = thief_.truce().consider(tended_at_)) give_tasks_to(*rival);
  if (reactor_) poll_if_due();
  if (alarms_.earliest() != TimePoint::max()) {
    const TimePoint time = core_.has_monitor() ? tended_at_ : core_.clock.now();
    if (alarms_.earliest() <= time) alarms_.ring_due(time);
  }
  if (migration.is_requested()) take_delayed_tasks();
  reclaimer_.poll(tended_at_);
  return_credits();
}

/// It takes only as many as it will run before the next tending, and runs them first. So no task
/// that moves has to wait again.
void Processor::take_delayed_tasks() noexcept {
  int own_priority = kMinPriority - 1;
  {
    const QueueLocked locked(*this);
    if (const TaskRecord* const first = queue_.first()) own_priority = first->priority;
  }
  TaskList tasks;
  migration.take(own_priority, static_cast<std::size_t>(stride_), switches_.get(), tasks);
  const QueueLocked locked(*this);
  while (!tasks.empty()) {
    auto& last = static_cast<TaskRecord&>(*tasks.previous);
    TaskList::remove(last);
    queue_.push_front(last);
    steals_.add(1);
  }
}

/// Sets how many switches may pass before the next tending, from how quick the last ones were.
void Processor::pace() noexcept {
  next_tending_ = 0;
  if (core_.must_repeat()) return;

  const TimePoint time = steady_now();
  const auto elapsed = static_cast<std::uint64_t>((time - std::exchange(tended_at_, time)).count());
  const std::uint64_t switches =
      switches_.get() - std::exchange(tended_at_switch_, switches_.get());
  if (jumps_left_ == kJumpsInARow) {
    jumps_since_ = time;
  } else if (time - jumps_since_ >= kLongestRunAhead) {
    jumps_left_ = 0;
  }
  const bool owns_thread = !core_.is_hosted() || core_.host().has_settled();
  if (!owns_thread || core_.has_roaming_guards() || core_.census.closed() || is_listened_to())
    return;

  const std::uint64_t fitting =
      switches * static_cast<std::uint64_t>(kTendingPeriod.count()) / (elapsed + 1);
  const std::uint64_t longest = core_.has_monitor() ? kLongestStride : kLongestUnwatchedStride;
  stride_ = std::clamp<std::uint64_t>(fitting, 1, std::min(stride_ * 4, longest));
  next_tending_ = switches_.get() + stride_ + 1;  // home makes the first of them
}

void Processor::give_tasks_to(Processor& other) noexcept {
  TaskList tasks;
  {
    const QueueLocked locked(*this);
    queue_.take_movable_of(recent_priority(), tasks);
  }
  drain(tasks, [&](TaskRecord& task) { other.send(task); });
}

void Processor::take_credits() noexcept {
  if (credits_.get() == 0) {
    core_.census.add(kCreditBatch);
    credits_.set(kCreditBatch);
  }
  if (next_id_ == ids_end_) {
    next_id_ = reserve_task_ids(kCreditBatch);
    ids_end_ = next_id_ + kCreditBatch;
  }
}

bool Processor::start_on_spare_stack(TaskRecord& task) noexcept {
  if (task.stack || task.stack_size != 0 || spare_count_ == 0) return false;
  task.stack = std::move(spare_stacks_[--spare_count_]);
  coro::prepare(task.context, task.stack, run_tasks);
  return true;
}

/// Returns false if there is none to be had, and the task has ended with that error.
bool Processor::give_stack(TaskRecord& task) noexcept {
  if (start_on_spare_stack(task)) return true;
  try {
    task.stack = guarded_stack_for(task);
    if (core_.has_roaming_guards()) next_tending_ = 0;
    coro::prepare(task.context, task.stack, run_tasks);
    return true;
  } catch (...) {
    // Its callable's destructor may wait, which home cannot; a plain thread can.
    const ThisThread as_processor = std::exchange(this_thread(), kPlainThread);
    fail_unstarted(task);
    end_thread_waiter();
    this_thread() = as_processor;
  }
  bury(task);
  const QueueLocked locked(*this);
  credits_.add(task.daemon ? 0 : 1);
  current_ = nullptr;
  return false;
}

void Processor::recycle(coro::Stack stack) noexcept {
  const TaskRecord& ended = *gc_queue_[uncollected_.get() - 1];
  if (stack.needs_guarding()) return stack.lower_guard();
  if (ended.stack_size == 0 && spare_count_ < spare_stacks_.size()) {
    spare_stacks_[spare_count_++] = std::move(stack);
  }
}

void Processor::abandon() noexcept {
  {
    const QueueLocked locked(*this);
    current_ = nullptr;
  }
  home_.registers = nullptr;
  if (reactor_) reactor_->drop_ring();
  this_thread() = kPlainThread;
}

void Processor::clean_up() noexcept {
  {
    const QueueLocked locked(*this);
    read_inbox();
  }
  while (spare_count_ > 0) spare_stacks_[--spare_count_] = {};
  blocks_.flush();
}

}  // namespace sinew::detail
