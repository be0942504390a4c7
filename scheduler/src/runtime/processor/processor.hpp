// A processor runs tasks, one at a time, on one OS thread.
//
// Tasks switch straight to one another (switch.hpp). Whenever anything more is needed, such as
// alarms, descriptors, the inbox, a fresh stack or sleep, they switch to the processor's *home*,
// the loop on the thread's own stack (home.cpp, idle.cpp).
//
// Who may touch what:
//   - `queue_`, `current_`, `rotate_until_`, `credits_` and the reading end of `inbox_`: whoever
//     holds `queue_lock_`.
//   - The attention word, the alarms, the roster and the writing end of `inbox_`: anyone.
//   - Gauges: anyone may read them.
//   - The rest: the processor's own thread.
//
// Locks are taken in this order: an alarm queue's or an awaited thing's, a queue lock, a waiter's.
#pragma once

#include <array>
#include <sinew/scheduler.hpp>

#include "core/observation.hpp"
#include "dump/directory.hpp"
#include "lock/bias.hpp"
#include "os/cross_queue.hpp"
#include "os/spin.hpp"
#include "processor/attention.hpp"
#include "processor/migration.hpp"
#include "processor/run_queue.hpp"
#include "processor/thief.hpp"
#include "reclaim/reclaimer.hpp"
#include "task/blocks.hpp"
#include "task/roster.hpp"
#include "time/alarm_queue.hpp"

namespace sinew::detail {

class Processor {
 public:
  enum class Place : std::uint8_t { back, ahead };
  enum class Leaving : std::uint8_t { to_wait, to_yield };

  /// A hosted one gets its reactor at once, and throws std::system_error if it cannot.
  Processor(Core& core, std::size_t index);
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  ~Processor();

  [[nodiscard]] Core& core() const noexcept { return core_; }
  [[nodiscard]] std::size_t index() const noexcept { return index_; }
  [[nodiscard]] std::uint64_t switches() const noexcept { return switches_.get(); }
  [[nodiscard]] std::uint16_t bias_index() const noexcept { return bias_.index(); }
  /// That of the last task that its home has run.
  [[nodiscard]] std::uint8_t recent_priority() const noexcept { return recent_priority_.get(); }
  /// That of its running task or its highest ready one, or above.
  [[nodiscard]] std::uint8_t top_priority() const noexcept { return queue_.top_priority(); }
  Attention& attention() noexcept { return attention_; }
  AlarmQueue& alarms() noexcept { return alarms_; }
  Roster& roster() noexcept { return roster_; }
  BlockCache& blocks() noexcept { return blocks_; }
  /// What each new task starts with: that of the thread which made the scheduler.
  [[nodiscard]] const coro::FloatMode& float_mode() const noexcept { return float_mode_; }
  Thread& thread() noexcept { return thread_; }
  Reclaimer& reclaimer() noexcept { return reclaimer_; }

  // For its own thread: reclaim/reclaimer.cpp.

  void release_spare_stacks() noexcept;
  void shrink_inbox() noexcept;

  // For its running task: switch.hpp.

  inline void park(TaskRecord& self) noexcept;
  inline void yield(TaskRecord& self) noexcept;
  [[nodiscard]] bool is_rotating() const noexcept {
    return rotate_until_.load(std::memory_order_acquire) != 0;
  }
  void stop_rotating() noexcept {
    if (is_rotating()) const QueueLocked locked(*this);
  }
  /// Takes the stack from an ended task. Returns a new task to run on it, or else never returns.
  inline TaskRecord& succeed(TaskRecord& ended) noexcept;
  inline void launch(TaskRecord& task) noexcept;
  inline void push(TaskRecord& task, Place place) noexcept;
  /// push() in pieces, for a caller that has another way when the lock is not quick to take. That
  /// keeps calls, and the saving of registers around them, off its usual path.
  [[nodiscard]] inline bool enter_quickly() noexcept;
  /// Returns whether an idle processor could use the task.
  [[nodiscard]] inline bool push_entered(TaskRecord& task, Place place) noexcept;
  void leave_quickly() noexcept { queue_lock_.leave_biased(); }
  inline void run_ahead(TaskRecord& task) noexcept;

  /// Pins the running task here, and ends that: pin.cpp.
  void keep(TaskRecord& self) noexcept;
  void let_go(TaskRecord& self) noexcept;
  void even_out_guests() noexcept;

  /// Null if the process has no descriptors to spare for one: io.cpp.
  Reactor* need_reactor() noexcept;
  /// For when nobody else can be using it. Another is made when one is next needed.
  void drop_reactor() noexcept;
  /// For a hosted one, in the child of a fork. Throws std::system_error.
  void replace_reactor();
  /// Counts a call of I/O. Returns whether the task has made so many in a row that it must yield.
  bool spend_io_turn() noexcept {
    if (std::exchange(io_at_switch_, switches_.get()) != switches_.get()) io_in_a_row_ = 0;
    return ++io_in_a_row_ > kIoInARow;
  }

  // For whoever drives it: home.cpp.

  /// The thread's whole life.
  void run() noexcept;
  /// One round of a hosted processor. Returns whether tasks are still ready.
  bool run_ready() noexcept;
  /// Makes the calling task, which is in exit(), a plain thread, so that another can run this.
  void abandon() noexcept;
  /// For when it will run no more.
  void clean_up() noexcept;

  // For any thread: visits.cpp.

  void send(TaskRecord& task) noexcept;
  /// Moves the task, if it is queued here, to the level of its present priority.
  void requeue(TaskRecord& task) noexcept;
  [[nodiscard]] Glance glance() const noexcept {
    return {switches_.get(), queue_.movable() + inbox_.approximate_size()};
  }
  /// Moves up to `limit` movable tasks to `taken`, and with `half` no more than half of them.
  std::size_t surrender(std::size_t limit, bool half, TaskList& taken) noexcept;
  /// The same for those that `choose` takes: see RunQueue::take_chosen().
  template <class Choose>
  void surrender_chosen(TaskList& taken, Choose choose) noexcept {
    collect_inbox();
    const QueueLocked locked(*this);
    queue_.take_chosen(taken, choose);
  }
  void return_credits() noexcept;
  void poll_as_visitor() noexcept;
  /// Whether it is to retire, and no task is holding on to its thread.
  [[nodiscard]] bool may_retire() const noexcept {
    return attention_.has(Attention::kDismissed) && guests_.get() == 0;
  }
  /// Calls `visit(task)` on the running task, if any, which cannot end meanwhile.
  template <class Visit>
  void visit_current(Visit visit) {
    const QueueLocked locked(*this);
    if (current_ != nullptr) visit(*current_);
  }
  /// The thread that runs it. Only for a visitor of its running task.
  [[nodiscard]] pthread_t driver() const noexcept { return driver_; }
  /// The same for each ready task too.
  template <class Visit>
  void visit_ready_and_current(Visit visit) {
    collect_inbox();
    const QueueLocked locked(*this);
    queue_.for_each(visit);
    if (current_ != nullptr) visit(*current_);
  }
  /// Calls `visit()` if the task is queued here, where it stays meanwhile, and has left its stack.
  template <class Visit>
  bool visit_if_ready(const TaskRecord& task, Visit visit) {
    const QueueLocked locked(*this);
    if (!queue_.holds(task) || (task.stack && task.context.registers == nullptr)) return false;
    visit();
    return true;
  }
  void collect_inbox() noexcept;
  /// For debuggers: dump/directory.cpp.
  void describe_layout() const noexcept;
  [[nodiscard]] ProcessorStatistics statistics() const noexcept;

  /// The monitor's verdict.
  std::atomic<bool> stuck{false};
  Observation observation;
  Migration migration;
  /// The kernel's number for its own thread.
  std::atomic<pid_t> thread_id{0};

 private:
  class Attachment;

  /// Holds the queue lock, with the queue in its ordinary form.
  class [[nodiscard]] QueueLocked {
   public:
    [[gnu::always_inline]] explicit QueueLocked(Processor& processor) noexcept
        : locked_(processor.queue_lock_) {
      if (processor.is_rotating()) [[unlikely]] {
        processor.end_rotation();
      }
    }

   private:
    Locked locked_;
  };

  struct Message {
    TaskRecord* task;
    bool only_requeue;  // and then it holds a reference
  };

  /// The gcQueue is collected once it holds more than this.
  static constexpr std::size_t kCollectAbove = 16;

  /// About a millisecond of the quickest jumps, for where no clock limits them.
  static constexpr std::uint32_t kJumpsInARow = 1 << 16;

  /// Between 50 µs and a millisecond of calls. A peer that is always ready then starves nobody.
  static constexpr std::uint32_t kIoInARow = 32;

  // switch.hpp
  template <Leaving Why>
  void leave(TaskRecord& self) noexcept;
  void end_rotation() noexcept;
  [[nodiscard]] inline bool may_switch_directly() const noexcept;
  inline void take(TaskRecord& task) noexcept;
  inline void take_first(TaskRecord& task) noexcept;
  inline bool may_run_ahead() noexcept;
  inline void bury(TaskRecord& ended) noexcept;
  inline void collect() noexcept;

  // home.cpp
  bool start_on_spare_stack(TaskRecord& task) noexcept;
  void go_home(TaskRecord& self, Leaving why) noexcept;
  void take_credits() noexcept;
  bool run_next() noexcept;
  void tend() noexcept;
  void pace() noexcept;
  void take_delayed_tasks() noexcept;
  void give_tasks_to(Processor& other) noexcept;
  bool give_stack(TaskRecord& task) noexcept;
  void guard_or_die(const TaskRecord& task) noexcept;
  void recycle(coro::Stack stack) noexcept;

  // idle.cpp
  void wind_down() noexcept;
  bool wait_for_work() noexcept;
  bool wait_as_dismissed() noexcept;
  bool sleep(TimePoint deadline, bool searching) noexcept;
  void nap(TimePoint deadline) noexcept;
  void adopt(TaskList& tasks) noexcept;

  // io.cpp. The first two return whether any descriptor was ready.
  bool poll() noexcept;
  bool dispatch() noexcept;
  void poll_if_due() noexcept;
  void hand_over_descriptors() noexcept;

  // visits.cpp
  void post(Message message) noexcept;
  void read_inbox() noexcept;
  void move_to_its_level(TaskRecord& task) noexcept;

  alignas(64) Attention attention_;
  Core& core_;
  const std::size_t index_;

  alignas(64) Lock queue_lock_;
  TaskRecord* current_ = nullptr;
  Gauge<std::uint64_t> switches_;
  std::uint64_t next_tending_ = 0;              // go home at this count of switches
  std::atomic<std::uint64_t> rotate_until_{0};  // the same while the queue rotates, or else 0
  coro::ThreadState thread_state_{};
  const coro::FloatMode float_mode_ = coro::FloatMode::current();
  RunQueue queue_{*this};

  /// Places in the census that it has paid for and no task holds, and ids likewise.
  Gauge<std::uint32_t> credits_;
  std::uint64_t next_id_ = 0;
  std::uint64_t ids_end_ = 0;

  std::array<TaskRecord*, kCollectAbove + 1> gc_queue_{};
  Gauge<std::size_t> uncollected_;
  Gauge<std::uint64_t> collections_;
  BlockCache blocks_;

  /// Of the default size. Enough for the depth of a tree of tasks; the pool has the rest.
  std::array<coro::Stack, 32> spare_stacks_;
  std::size_t spare_count_ = 0;
  coro::Stack vacated_;  // by a task that has just ended, for home to recycle

  std::uint32_t jumps_left_ = kJumpsInARow;
  TimePoint jumps_since_;
  std::uint64_t stride_ = 1;  // switches between tendings
  std::uint64_t tended_at_switch_ = 0;
  TimePoint tended_at_;
  Gauge<std::uint8_t> recent_priority_;

  std::unique_ptr<Reactor> reactor_;
  TimePoint next_poll_;
  bool may_have_descriptors_ = false;
  std::uint32_t io_in_a_row_ = 0;
  std::uint64_t io_at_switch_ = 0;
  Gauge<std::size_t> guests_;  // tasks under a Pin

  Directory::Entry entry_{{}, this};
  pthread_t driver_{};
  coro::Context home_;
  BiasLease bias_;
  std::uint64_t random_;
  Thief thief_{*this};
  SpinHabit habit_;
  Reclaimer reclaimer_{*this};
  Gauge<std::uint64_t> steals_;

  alignas(64) AlarmQueue alarms_;
  alignas(64) Roster roster_;
  alignas(64) CrossQueue<Message> inbox_;
  Thread thread_;
};

}  // namespace sinew::detail
