"""Faults to plant in the scheduler's source, each with the check that must find it.

Each edit names a piece of source, which must occur exactly once in the file, and optionally the
part of it to change.
"""

from dataclasses import dataclass


@dataclass
class Edit:
    context: str
    target: str
    before: str  # goes in front of the target; SWITCH is true when the mutant is on
    after: str = ""


@dataclass
class Mutant:
    check: str
    name: str
    file: str
    edits: tuple[Edit, ...]


def drop(context: str, statement: str = "") -> Edit:
    return Edit(context, statement or context, "if (!SWITCH) ")


def insert(statement: str, before: str) -> Edit:
    return Edit(before, before, f"if (SWITCH) {{ {statement} }} ")


def change(context: str, old: str, new: str) -> Edit:
    return Edit(context, old, f"(SWITCH ? {new} : (", "))")


def relax(context: str) -> Edit:
    order = "acquire" if "order_acquire" in context else "release"
    return change(context, f"std::memory_order_{order}", "std::memory_order_relaxed")


MUTANTS: list[Mutant] = []


def mutant(name: str, file: str, *edits: Edit) -> None:
    MUTANTS.append(Mutant(check, name, file, edits))


# fmt: off
check = "lock_excludes_its_owner_and_a_revoker"
mutant("no_compiler_fence", "sinew/lock.hpp",
       drop("std::atomic_signal_fence(std::memory_order_seq_cst);"))
mutant("no_second_look_at_the_token", "sinew/lock.hpp",
       change("seq_cst); if (!bias.has_token(token))", "!bias.has_token(token)", "false"))
mutant("quick_exit_does_not_release", "sinew/lock.hpp",
       relax("inside_.store(false, std::memory_order_release)"))
mutant("unlocking_does_not_release", "sinew/lock.hpp",
       relax("held_.store(false, std::memory_order_release)"))
mutant("no_membarrier", "platform/lock.cpp",
       change("detail::membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)",
              "detail::membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)", "true"))
mutant("token_is_not_advanced", "platform/lock.cpp",
       drop("owner.token.compare_exchange_strong(expected, token + detail::kEpoch);"))
mutant("owner_is_not_awaited", "platform/lock.cpp", drop("for (detail::Backoff backoff; inside_"))
mutant("awaiting_the_owner_does_not_acquire", "platform/lock.cpp",
       relax("inside_.load(std::memory_order_acquire)"))
mutant("spin_lock_does_not_acquire", "platform/lock.cpp",
       relax("if (taken_.exchange(true, std::memory_order_acquire))"))

check = "lock_is_revoked_with_its_owners_others"
mutant("acknowledgement_does_not_release", "platform/lock.cpp",
       relax("own.seen.store(token, std::memory_order_release)"))
mutant("acknowledgement_is_not_acquired", "platform/lock.cpp",
       relax("owner.seen.load(std::memory_order_acquire)"))
mutant("giving_up_locks_does_not_release", "platform/lock.cpp",
       relax("bias_->seen.store(token, std::memory_order_release)"))
mutant("membarrier_is_not_passed_on", "platform/lock.cpp",
       relax("owner.fenced.store(advanced, std::memory_order_release)"))

check = "lock_passes_its_bias_to_and_fro"
mutant("biased_again_before_the_acknowledgement", "platform/lock.cpp",
       change("return has_seen();", "has_seen()", "true"))

check = "lock_may_be_destroyed_once_it_is_free"
mutant("lock_is_touched_after_its_release", "sinew/lock.hpp",
       Edit("held_.store(false, std::memory_order_release);", ";", "",
            " if (SWITCH) held_.load();"))

check = "sleep_ends_for_work_in_the_inbox"
mutant("no_last_look_at_the_word", "processor/flags.hpp",
       drop("if ((word & (kWork | kSearch)) != 0) return;"))
mutant("no_futex_wake", "processor/flags.hpp", drop("futex_wake(&word_);"))
mutant("no_doorbell", "processor/flags.hpp", drop("return reactor->ring_doorbell();"))
mutant("raising_does_not_release", "processor/flags.hpp",
       change("word_.fetch_or(bits)", "word_.fetch_or(bits)",
              "word_.fetch_or(bits, std::memory_order_relaxed)"))
mutant("sleep_is_not_announced", "processor/idle_loop.cpp",
       drop("own.stealer.note_sleep(); own.flags.set(Flags::kAsleep);", "own.flags.set"))
mutant("raised_before_the_push", "processor/inbox.cpp",
       insert("flags_.raise(ProcessorFlags::kInbox);", before="while (!messages_.push"),
       drop("sees it again. flags_.raise(ProcessorFlags::kInbox);", "flags_.raise"))
mutant("cleared_after_the_read", "processor/scheduler_loop.cpp",
       insert("own.flags.clear(kRequests);", before="own.pacer.update("))

check = "sleep_ends_for_work_in_the_order_sent"
mutant("lanes_are_not_merged_by_ticket", "platform/cross_thread_queue.hpp",
       change("{next_ticket_++, item}", "next_ticket_++", "lane"))
mutant("two_pushes_share_a_lane", "platform/cross_thread_queue.hpp",
       change("!claimed_[lane].exchange(true, std::memory_order_acquire)",
              "!claimed_[lane].exchange(true, std::memory_order_acquire)", "true"))

check = "sleep_ends_for_a_timer_from_outside"
mutant("earlier_timer_is_not_announced", "sync/timer.cpp",
       drop("keeper.flags.raise(detail::ProcessorFlags::kMaintenance);"))

check = "sleep_of_the_monitor_ends_when_a_processor_is_busy"
mutant("monitor_does_not_look_again", "scheduler/monitor.cpp",
       change("if (all_idle) {", "all_idle", "true"))
mutant("monitor_is_told_too_soon", "processor/idle_loop.cpp",
       insert("scheduler.monitor->note_busy();", before="const std::uint32_t flags = own.flags.clear("),
       drop("if (scheduler.monitor) scheduler.monitor->note_busy();"))
mutant("no_fence_before_looking_at_the_monitor", "scheduler/monitor.hpp",
       change("state_ == kDormant", "state_ == kDormant",
              "state_.load(std::memory_order_relaxed) == kDormant"))
mutant("no_fence_before_looking_at_processors", "scheduler/monitor.cpp",
       change("all_idle && processor.flags.has(ProcessorFlags::kIdle)",
              "processor.flags.has(ProcessorFlags::kIdle)",
              "(processor.flags.peek() & ProcessorFlags::kIdle) != 0"))

check = "sleep_leaves_no_searcher_counted"
mutant("unwoken_searcher_stays_counted", "scheduler/idle_processors.cpp",
       drop("} counts_ -= kSearcher;", "counts_"))
mutant("sleeper_is_made_a_searcher_twice", "scheduler/idle_processors.cpp",
       change("ProcessorFlags::kAsleep, ProcessorFlags::kSearch |", "ProcessorFlags::kAsleep", "0U"))

check = "wait_of_a_thread_has_one_winner"
mutant("second_claim_wins_too", "sinew/operation.hpp", drop("waiter.waiting = false;"))
mutant("claim_takes_no_lock", "sinew/operation.hpp",
       insert("return wakeups.claim(*waiter_, winner);",
              before="const Locked locked(waiter_->lock);"))
mutant("disarming_ignores_a_claim", "wait/wait.cpp", drop("if (!self.waiting) return false;"))
mutant("losers_are_not_withdrawn", "wait/wait.cpp",
       drop("if (operation != self.winner) operation->withdraw();"))

check = "wait_of_a_thread_ends_for_its_only_waker"
mutant("no_second_look_when_enlisting", "sinew/wait_queue.hpp", drop("if (ready()) return false;"))
mutant("blocks_though_woken", "wait/thread_waiter.cpp",
       change("!state_.compare_exchange_strong(state, state | asleep)",
              "!state_.compare_exchange_strong(state, state | asleep)",
              "(state = state_ |= asleep, false)"))
mutant("thread_ends_under_its_ringer", "wait/thread_waiter.cpp",
       drop("for (Backoff backoff; state_ >= kRinger;)"))

check = "wait_of_a_thread_ends_for_a_signal"
mutant("no_second_look_for_a_signal", "wait/cancel.cpp",
       change("if (!self.is_cancelled()) return false;", "!self.is_cancelled()", "true"))

check = "wait_of_a_task_has_one_winner"
mutant("timer_outlives_its_timeout", "wait/deadline.cpp",
       drop("~Deadline() { clear_timer();", "clear_timer();"))
mutant("alert_wakes_without_claiming", "wait/cancel.cpp",
       insert("waiter.waiting = true;", before="wakeups.claim(waiter, nullptr);"))

check = "wait_of_a_task_ends_for_its_only_waker"
mutant("arming_ignores_an_alert", "wait/wait.cpp",
       change("|| !has_alert_to_deliver(self)", "!has_alert_to_deliver(self)", "true"))
mutant("cause_is_recorded_after_the_alert", "wait/cancel.cpp",
       insert("alert(waiter, wakeups);", before="if (!waiter.is_cancelled()) waiter"),
       drop("alert(waiter, wakeups);"))

check = "wait_takes_no_end_that_follows_its_cancellation"
mutant("recv_does_not_look_again", "sinew/channel.hpp", drop("detail::check_alert(self);"))
mutant("wait_does_not_look_again", "sinew/operation.hpp",
       drop("check_for_false_end(self, operation);"))

check = "wait_for_a_mutex_lends_its_priority"
mutant("requeued_task_is_not_retained", "processor/inbox.cpp", drop("retain(task);"))

check = "handover_to_a_thief_runs_each_task_once"
mutant("steal_does_not_end_a_rotation", "processor/run_queue.hpp", drop("queue.end_rotation();"))
mutant("stealer_takes_no_lock", "processor/processor.hpp",
       insert("return queue.take_chosen(taken, choose);", before="inbox.collect();"))

check = "handover_to_a_waker_keeps_values_in_order"
mutant("resumed_before_it_has_parked", "processor/scheduler_loop.cpp",
       drop("for (Backoff backoff; saved_registers(*task) == 0;)"))
mutant("saved_registers_are_not_released", "coro/context.hpp",
       relax("registers.store(back.fctx, std::memory_order_release)"))
mutant("saved_registers_are_not_acquired", "processor/run_queue.hpp",
       relax("std::uintptr_t>(task.context.registers.load(std::memory_order_acquire)"))

check = "fork_join_runs_each_body_once"
mutant("thief_runs_no_membarrier", "fork_join/region.cpp",
       drop("} fence_other_threads();", "fence_other_threads();"))
mutant("owner_has_no_compiler_fence", "detail/fork.hpp",
       drop("std::atomic_signal_fence(std::memory_order_seq_cst);"))
mutant("claim_ignores_a_theft", "detail/fork.hpp",
       drop("memory_order_relaxed); if (must_lock()) meet_thieves(&fork);", "if (must_lock())"))

check = "fork_join_frees_no_fork_under_a_thief"
mutant("fork_is_not_published", "detail/fork.hpp",
       relax("innermost_.store(&fork, std::memory_order_release)"))

check = "fork_join_ends_every_body_before_it_throws"
mutant("error_does_not_alert_the_owner", "fork_join/region.cpp", drop("alert(owner_, wakeups);"))
mutant("error_does_not_wait_for_thieves", "fork_join/region.cpp", drop("wait(Joining(*this, fork));"))

check = "handover_from_a_stuck_processor_misses_nothing"
mutant("stuck_timers_are_not_fired", "scheduler/monitor.cpp", drop("processor.timers.fire_due(time);"))
mutant("stuck_inbox_is_not_read", "processor/inbox.cpp",
       drop("return; read();", "read();"))

check = "handover_from_a_retiring_processor_misses_nothing"
mutant("retires_with_its_tasks", "processor/idle_loop.cpp", drop("own.give_up(SIZE_MAX, tasks);"))
mutant("retires_with_its_timers", "processor/idle_loop.cpp",
       change("if (deadline == TimePoint::max()) {", "deadline == TimePoint::max()", "true"))

check = "pause_hands_a_task_to_its_waker"
PUBLISH_PAUSE = ("self.context.registers.store(reinterpret_cast<void*>(kNeedsStack), "
                 "std::memory_order_release);")
mutant("pause_is_not_released", "processor/switch.hpp", relax(PUBLISH_PAUSE))
mutant("pause_is_published_with_the_stack_still_attached", "processor/switch.hpp",
       insert(f"store_suspension(self, position); {PUBLISH_PAUSE}",
              before="return give_up_stack(processor, self,"),
       drop("store_suspension(self, position);"), drop(PUBLISH_PAUSE))
mutant("pause_is_published_before_its_position", "processor/switch.hpp",
       insert(PUBLISH_PAUSE, before="store_suspension(self, position);"), drop(PUBLISH_PAUSE))
mutant("given_a_stack_before_it_has_paused", "processor/scheduler_loop.cpp",
       drop("for (Backoff backoff; saved_registers(*task) == 0;)"))
mutant("running_task_still_asks_for_a_stack", "processor/stack_cache.hpp",
       drop("task.context.registers.store(nullptr, std::memory_order_relaxed);"))

check = "pause_ends_once_for_a_permit_a_timeout_or_a_cancellation"
mutant("any_wake_up_is_taken_for_a_win", "async/driver.hpp",
       change("self_.winner != nullptr || Waiting::try_again", "self_.winner != nullptr", "true"))

check = "consolidation_draws_contenders_together_until_one_blocks"
mutant("rival_is_given_nothing", "processor/scheduler_loop.cpp",
       drop("own.consolidation.consider(time);"))
mutant("rival_is_not_spared", "processor/consolidation.cpp",
       drop("spares_until_ = time + kSpareFor;"))

check = "consolidation_moves_no_pinned_task_and_mixes_no_priorities"
mutant("pinned_task_is_given_away", "processor/run_queue.hpp",
       change("task.movable ? choose(task)", "task.movable", "true"))
mutant("rival_may_have_any_priority", "processor/consolidation.cpp",
       change("rival.loop.recent_priority() != priority", "rival.loop.recent_priority() != priority",
              "false"))
mutant("every_priority_is_given_away", "processor/consolidation.cpp",
       drop("if (task.priority < priority) return Choice::stop;"),
       change("task.priority == priority", "task.priority == priority", "true"))

check = "consolidation_holds_up_no_other_work"
mutant("computing_victim_is_spared", "processor/work_stealer.cpp",
       insert("if (processor_.consolidation.spares(processor_.scheduler.processors[0], time)) "
              "return Finding::busy;", before="LoadSnapshot before{};"),
       drop("processor_.consolidation.note_long_turns(counted_at_);"))

check = "shutdown_refuses_or_ends_a_task_from_outside"
mutant("admitted_after_the_close", "scheduler/task_counter.hpp",
       drop("if ((word & kClosed) != 0) return false;"))
mutant("dispatched_task_is_not_cancelled", "processor/scheduler_loop.cpp",
       drop("cancel(*task, CancelReason::shutdown, none);"))

check = "shutdown_finds_tasks_wherever_they_are"
mutant("running_task_is_not_cancelled", "scheduler/state.cpp", drop("each.visit_current(cancel_task);"))
mutant("parked_tasks_are_not_cancelled", "scheduler/state.cpp",
       drop("each.tasks.for_each(cancel_task);"))
mutant("switches_do_not_go_home", "scheduler/state.cpp",
       drop("each.flags.raise(ProcessorFlags::kMaintenance); each.visit_current", "each.flags"))

check = "shutdown_reaches_a_processor_that_is_being_added"
mutant("added_processor_sees_the_close_late", "processor/scheduler_loop.cpp",
       change("scheduler.task_counter.closed_by_now()", "scheduler.task_counter.closed_by_now()",
              "scheduler.task_counter.closed()"))
mutant("monitor_outlives_the_processors", "scheduler/state.cpp", drop("if (monitor) monitor->stop();"))

check = "shutdown_is_outlived_by_a_waker"
mutant("waker_is_not_waited_for", "scheduler/processor_set.cpp",
       drop("for (Backoff backoff; processor.senders != 0;)"))

check = "shutdown_follows_the_last_task_of_a_run"
mutant("slots_are_kept_while_idle", "processor/scheduler_loop.cpp",
       drop("processor_.release_slots();"))
# fmt: on
